FROM python:3.12-slim
LABEL io.hass.type="addon" io.hass.version="0.1.0" io.hass.arch="aarch64|amd64"
# Make the wheel first: pip wheel --no-deps --wheel-dir addon .
COPY voxken-*.whl /wheel/
RUN pip install --no-cache-dir "$(echo /wheel/*.whl)[serve,speech]" && rm -r /wheel
COPY run.py /run.py
ENV VOXKEN_HOME=/data/home VOXKEN_CACHE=/data/cache HF_HOME=/data/hub
CMD ["python", "/run.py"]
