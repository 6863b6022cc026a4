"""Cameras that are connected and count nothing, and brokers that cannot be trusted."""

import subprocess
import time
from contextlib import closing
from datetime import UTC

import mqtt_broker
import pytest
from made_files import WhiteBoxFinder, picture
from programs import program
from quickspot.counting.secret import Secret
from quickspot.service import stream_worker
from quickspot.service.broker import Broker, Message
from quickspot.tracking.spans import SEEN, Span
from quickspot.tracking.store import RecordingInfo, Store
from quickspot.video.frame import Frame
from quickspot.video.live import LiveSource, Tick
from served import until


@pytest.mark.parametrize(("has_frames", "cause"), [(False, "can be decoded"), (True, "clock is behind")])
def test_a_connected_camera_that_counts_nothing_says_why(monkeypatch, has_frames, cause):
    def frames(*_):
        while True:
            time.sleep(0.01)
            now = time.time()
            yield Frame("door", 0, picture(), 10, seconds=now, unix_time=now) if has_frames else Tick(now)

    monkeypatch.setattr(LiveSource, "frames", frames)
    monkeypatch.setattr(stream_worker, "MAX_SILENCE", 0.1)
    with Store() as store:
        store.put_recording(RecordingInfo("door", ("object",), time.time() + 3600))
        store.put_spans("door", [Span(0, 10, SEEN)])
        worker = stream_worker.StreamWorker("door", Secret("rtsp://127.0.0.1"), WhiteBoxFinder, store, UTC)
        worker.thread.start()
        try:
            assert cause in until(lambda: worker.health.trouble) and not worker.health.is_up
        finally:
            worker.stop()
            worker.thread.join()


def test_mqtts_needs_a_trusted_certificate_for_the_broker_s_name(tmp_path, monkeypatch):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", mqtt_broker.free_port()
    making = "req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *making.split(), *files], check=True, capture_output=True)
    monkeypatch.setenv("PASSWORD", mqtt_broker.PASSWORD)

    def connected(host):
        return Broker(Secret(f"mqtts://{mqtt_broker.USER}:${{PASSWORD}}@{host}:{port}"), "status")

    listener = f"listener {port} 127.0.0.1\ncertfile {certificate}\nkeyfile {key}\n"
    with mqtt_broker.MqttBroker(tmp_path, listener) as broker:
        with pytest.raises(ConnectionError, match=r"not trusted.*SSL_CERT_FILE"):
            connected("127.0.0.1")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with pytest.raises(ConnectionError, match="mismatch"):
            connected("localhost")
        with closing(connected("127.0.0.1")) as connection:
            connection.send(Message("crossings", str(number)) for number in range(100))
        until(lambda: broker.last("status") == "offline")
        assert broker.texts("crossings") == list(map(str, range(100)))
