"""POST /v1/predict, and who may call the server."""

import io
import json
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from PIL import Image

from predict.app.guards import LARGEST_UPLOAD, REQUESTS_A_CORE
from tests.predict.app.driving import serving
from viewpoint.running.parallel import core_count

CAMERA = {"fx": 900, "fy": 900, "cx": 500, "cy": 200, "pitch": 5}


def png(picture):
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def predict(client, contents, name="street.png", headers=None, **fields):
    return client.post("/v1/predict", files={"image": (name, contents)}, data=fields, headers=headers)


def begin_upload(server, length, *headers):
    """A connection that has sent its headers, and none of its body."""
    address = urlsplit(server.address)
    connection = socket.create_connection((address.hostname, address.port), timeout=30)
    lines = ["POST /v1/predict HTTP/1.1", f"Host: {address.netloc}", f"Content-Length: {length}", *headers]
    connection.sendall("\r\n".join([*lines, "Content-Type: multipart/form-data; boundary=x", "", ""]).encode())
    return connection


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        ("street.png --top 3 --distribution", {"top": 3, "distribution": True}),
        ("street.png --detect --keypoints", {"detect": True, "keypoints": True}),
        (
            "--boxes boxes.csv --focal 900 --pitch 5",
            {"boxes": "[[520, 160, 900, 350], [9, 9, 3, 3]]", "camera": json.dumps(CAMERA)},
        ),
    ],
)
def test_it_gives_the_commands_rows(client, command, street, tmp_path, options, fields):
    (tmp_path / "street.png").write_bytes(contents := png(street[0]))
    (tmp_path / "boxes.csv").write_text("image,x1,y1,x2,y2\nstreet.png,520,160,900,350\nstreet.png,9,9,3,3\n")
    lines = command("predict", *options.split(), "--format", "jsonl", cwd=tmp_path).stdout.splitlines()
    assert predict(client, contents, **fields).json() == list(map(json.loads, lines))


def test_the_documented_calls_work(server, street, tmp_path):
    street[0].save(tmp_path / "street.jpg")
    (tmp_path / "camera.json").write_text(json.dumps(CAMERA))
    calls = re.findall(r"^\$ (curl .*)http://\S+/v1/", (Path(__file__).parents[3] / "docs/page.md").read_text(), re.M)
    commands = [f"{call} --silent --noproxy '*' {server.address}v1/predict" for call in calls]
    found, [boxed] = (json.loads(subprocess.check_output(command, shell=True, cwd=tmp_path)) for command in commands)
    assert [row["status"] for row in found] == ["ok", "ok"]
    assert boxed["heading"] > boxed["azimuth"]


def test_callers_that_share_a_batch_get_their_own_answers(client, crops):
    calls = [(path.read_bytes(), {"top": top}) for path in sorted(crops.iterdir()) for top in (1, 2)]
    calls += [(b"junk", {}), (calls[0][0], {"keypoints": True})]

    def answer(call):
        reply = predict(client, call[0], **call[1])
        return reply.json() if reply.is_error else [(round(row["azimuth"]), sorted(row)) for row in reply.json()]

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(answer, calls * 3)) == list(map(answer, calls)) * 3


def test_an_empty_photo_is_not_taken_for_a_crop(client):
    [row] = predict(client, png(Image.new("RGB", (300, 200), "teal")), detect=True).json()
    assert (row["status"], row["azimuth"]) == ("no-object", None)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"contents": b"junk"}, "street.png: not a picture"),
        ({"contents": b"", "detect": True}, "street.png: not a picture"),
        ({"boxes": "1,2,3,4"}, "boxes: Invalid JSON"),
        ({"boxes": "[[1, 2, 3]]"}, "boxes[0][3]"),
        ({"boxes": "[[1, 2, NaN, 9]]"}, "finite"),
        ({"boxes": json.dumps([[0, 0, 9, 9]] * 1001)}, "at most 1000"),
        ({"boxes": "[[5000, 5000, 6000, 6000]]"}, "lies outside"),
        ({"boxes": "[[0, 0, 9, 9]]", "detect": True}, "leave out boxes"),
        ({"camera": '{"fx": 900}'}, "camera: it has no fy, cx, cy"),
        ({"detect": "perhaps"}, "detect: "),
        ({"top": 0}, "top: "),
        ({"box": "[0, 0, 9, 9]"}, "box: Extra"),
    ],
)
def test_bad_input_is_refused_with_its_cause(client, photo, fields, cause):
    reply = predict(client, **{"contents": png(photo)} | fields)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_an_upload_that_is_too_large_is_refused_before_it_is_sent(server):
    with begin_upload(server, LARGEST_UPLOAD + 1) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_overload_is_refused_at_once_and_passes(server, client, photo):
    with ExitStack() as stack:
        for _ in range(REQUESTS_A_CORE * core_count()):
            waiting = stack.enter_context(begin_upload(server, 1000, "Expect: 100-continue"))
            assert waiting.recv(12) == b"HTTP/1.1 100"
        reply = predict(client, png(photo))
        assert (reply.status_code, reply.headers["Retry-After"]) == (503, "1")
        assert client.get("/v1/health").json() == {"status": "ok"}
    assert 200 in (predict(client, png(photo)).status_code for _ in range(100))


def test_it_serves_this_computer_alone(server, client, crops):
    assert {connection.laddr.ip for connection in server.process.net_connections()} == {"127.0.0.1"}
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
    for headers in ({"Origin": "http://elsewhere.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert client.post("/v1/folders", json={"path": str(crops)}, headers=headers).status_code == 403


def test_only_the_opened_folders_pictures_are_served(client, crops):
    (inner := crops / "inner").mkdir()
    (crops / "a.png").rename(inner / "a.png")
    (inner / "notes.txt").write_text("mine")
    key = client.post("/v1/folders", json={"path": str(inner)}).json()["key"]
    names = ["a.png", "../b.png", str(crops / "b.png"), "notes.txt"]
    statuses = [client.get(f"/v1/folders/{key}/preview", params={"photo": name}).status_code for name in names]
    assert statuses == [200, 422, 422, 422]
    assert client.get("/v1/folders/other/preview", params={"photo": "a.png"}).status_code == 410


def test_with_a_host_only_predictions_are_served_and_need_the_token(command, photo, tmp_path, monkeypatch):
    monkeypatch.delenv("SVP_TOKEN", raising=False)
    assert "SVP_TOKEN" in command("predict.app", "--host", "127.0.0.1").stderr
    token = "a-token-for-this-test"
    right = {"Authorization": f"Bearer {token}"}
    with (
        serving(tmp_path, "--host", "127.0.0.1", "--model", "shipped", SVP_TOKEN=token) as server,
        httpx.Client(base_url=server.address, timeout=60, trust_env=False) as client,
    ):
        tries = [None, {"Authorization": "Bearer wrong"}, right, right | {"Host": "svp.example"}]
        assert [predict(client, png(photo), headers=headers).status_code for headers in tries] == [401, 401, 200, 200]
        assert client.get("/v1/health").status_code == 200
        assert client.post("/v1/folders", json={"path": str(tmp_path)}, headers=right).status_code == 404
        assert client.get("/index.html", headers=right).status_code == 404


def test_a_busy_port_is_named(server, command):
    port = urlsplit(server.address).port
    assert (
        command("predict.app", "--port", port).stderr == f"error: port {port} is in use; choose another with --port\n"
    )
