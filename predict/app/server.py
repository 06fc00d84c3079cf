"""The page's two tabs, served on the loopback address with nothing sent anywhere else."""

import os
import signal
import sys
import tempfile
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from predict.app.backend import Backend
from predict.app.labelling_tab import build_labelling_tab
from predict.app.photo_tab import build_photo_tab
from predict.predictor import Predictor
from viewpoint.running.terminal import log

LOOPBACK = "127.0.0.1"
LARGEST_UPLOAD = "200mb"
KEPT_SECONDS = 600  # uploads and drawings
HERE = Path(__file__).parent


def serve(predictor: Predictor, photos: Path | None, port: int | None) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the uploads are cleared away
    with tempfile.TemporaryDirectory(prefix="svp-") as uploads:
        os.environ.update(GRADIO_TEMP_DIR=uploads, GRADIO_ANALYTICS_ENABLED="False")
        backend = Backend(predictor)
        page = gr.Blocks(title="SVP", analytics_enabled=False, delete_cache=(60, KEPT_SECONDS))
        with page, gr.Tabs(selected="label" if photos else "look"):
            with gr.Tab("Look", id="look"):
                build_photo_tab(backend)
            with gr.Tab("Label", id="label"):
                build_labelling_tab(backend, page, photos)
        _, address, _ = page.launch(
            server_name=LOOPBACK,
            server_port=port,
            share=False,
            ssr_mode=False,
            mcp_server=False,
            quiet=True,
            prevent_thread_lock=True,
            max_file_size=LARGEST_UPLOAD,
            footer_links=[],
            theme=gr.themes.Base(primary_hue="green", font=["system-ui", "sans-serif"], font_mono=["monospace"]),
            head=f"<script>{(HERE / 'keys.js').read_text()}</script>",
            # Another site could point its own name at this address, and so read and write through the page.
            app_kwargs={"middleware": [Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])]},
        )
        log.info("Open %s  (Ctrl-C stops it)", address)
        page.block_thread()
