from tapetum.commands.app import main

main()
