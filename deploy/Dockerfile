FROM python:3.12-slim
RUN useradd --create-home voxken
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
COPY locks/test.txt /source/constraints.txt
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[serve,speech]" \
    && rm -r /source && install -d -o voxken -m 700 /data
USER voxken
ENV VOXKEN_HOME=/data/home VOXKEN_CACHE=/data/cache HF_HOME=/data/hub
# Variables rather than arguments, so that they hold when a command adds options of its own.
ENV VOXKEN_SERVE__HOST=0.0.0.0 VOXKEN_SERVE__WYOMING_HOST=0.0.0.0 VOXKEN_SERVE__WYOMING_PORT=10300
VOLUME /data
EXPOSE 8000 10300
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://localhost:8000/health')"]
ENTRYPOINT ["voxken"]
CMD ["serve"]
