# Kedro's log under DVC, which names each stage itself. Errors reach the user once, as messages.
version: 1
disable_existing_loggers: false
loggers:
  kedro: {level: CRITICAL}
