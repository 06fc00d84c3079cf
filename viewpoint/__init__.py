"""What the stages share: geometry, file formats, and the running of jobs."""

import os

# ONNX Runtime and Hugging Face's client report their use unless these are set before they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
# That client overflows on a timeout of millions of seconds, which is how some machines say "never".
if len(os.environ.get("HF_HUB_ETAG_TIMEOUT", "")) > 6:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "999999"
