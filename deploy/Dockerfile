FROM python:3.12-slim
RUN useradd --create-home voxken
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
COPY locks/test.txt /source/constraints.txt
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[serve,speech]" \
    && rm -r /source && install -d -o voxken -m 700 /data
USER voxken
ENV VOXKEN_HOME=/data/home VOXKEN_CACHE=/data/cache HF_HOME=/data/hub
VOLUME /data
EXPOSE 8000 10300
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://localhost:8000/health')"]
ENTRYPOINT ["voxken"]
CMD ["serve", "--host", "0.0.0.0"]
