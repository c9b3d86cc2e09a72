# A GPU worker. PyTorch's wheels bring CUDA, so the host needs only NVIDIA's driver.
# This image has not been built or tested.
FROM python:3.12-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml requirements.lock README.md LICENSE /opt/tapetum/
COPY src /opt/tapetum/src
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode \
        --constraint /opt/tapetum/requirements.lock /opt/tapetum

ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
CMD ["tapetum", "--help"]
