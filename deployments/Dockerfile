# One image for the Prefect server and the workers. Build it from the repository's root.
FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source && rm -r /source

RUN useradd --create-home painter
USER painter
WORKDIR /home/painter
ENV DO_NOT_TRACK=1 HF_HUB_DISABLE_TELEMETRY=1 PREFECT_SERVER_ANALYTICS_ENABLED=false
CMD ["painter", "--help"]
