"""A real MQTT broker on 127.0.0.1, and a subscriber whose session outlasts the broker's restarts."""

import getpass
import socket
import subprocess
from contextlib import suppress

from paho.mqtt.client import CallbackAPIVersion, Client
from programs import program
from served import until

USER, PASSWORD = "counter", "br0ker/pass#word"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class MqttBroker:
    """`messages` are the (topic, text) that the subscriber has got."""

    def __init__(self, folder, settings=""):
        self.port = free_port()
        self._settings, self._process, self._client, self.messages = folder / "mosquitto.conf", None, None, []
        subprocess.run(
            [program("mosquitto_passwd"), "-c", "-b", folder / "users", USER, PASSWORD], check=True
        )
        self._settings.write_text(
            f"listener {self.port} 127.0.0.1\nuser {getpass.getuser()}\npassword_file {folder}/users\n"
            f"persistence true\npersistence_location {folder}/\nlog_dest none\n{settings}"
        )

    def __enter__(self):
        self.start()
        self._client = client = Client(CallbackAPIVersion.VERSION2, "subscriber", clean_session=False)
        client.username_pw_set(USER, PASSWORD)
        client.reconnect_delay_set(0.2, 0.2)
        client.on_message = lambda _, __, got: self.messages.append((got.topic, got.payload.decode()))
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()
        self.stop()

    def start(self):
        def is_listening():
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return True

        self._process = subprocess.Popen([program("mosquitto"), "-c", self._settings])
        until(is_listening)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def texts(self, topic):
        return [text for each, text in self.messages if each == topic]

    def last(self, topic):
        return ([None, *self.texts(topic)])[-1]
