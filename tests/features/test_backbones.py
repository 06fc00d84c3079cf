import pickle

import numpy as np
import onnx
import pytest
import torch
import torchvision

from features.backbones import load_backbone
from features.backbones.quantised import quantise
from features.build import build_model
from features.cuda import crop_renders
from features.device import Device, in_parts
from features.encoding import runtime_device
from features.export import export_encoder
from features.recipe import Recipe
from predict import Predictor, SvpError
from predict.encoder import Encoder
from predict.model import SHIPPED_MODEL, Model
from viewpoint.geometry.crop import Crop


def crops_for(backbone, shards, rows=(1, 8, 22)):
    return np.stack([Crop(backbone.size)(*view) for view in shards[1].pictures(rows)])


def least_agreement(encoder, backbone, shards):
    crops = crops_for(backbone, shards)
    exported = np.stack([features["embedding"] for features in Encoder(encoder, False)(list(crops), [1] * len(crops))])
    return (exported * backbone(torch.from_numpy(crops)).numpy()).sum(axis=1).min()


def test_dinov2_in_int8_agrees_with_torch(dinov2_model, shards):
    assert least_agreement(Model(dinov2_model).onnx, load_backbone(Recipe("dinov2")), shards) > 0.99
    assert Model(dinov2_model).bank.shape == (72, 64)


def test_a_crop_s_features_do_not_depend_on_its_batch(dinov2_model, shards, monkeypatch):
    monkeypatch.setattr("predict.encoder.CPU_BATCH_PIXELS", 10**6)
    for model in map(Model, (dinov2_model, SHIPPED_MODEL)):
        crop, encoder = model.description.crop(*next(shards[0].pictures([2]))), model.encoder()
        noise = np.random.default_rng(0).integers(256, size=crop.shape, dtype=np.uint8)
        [alone], [_, together] = encoder([crop], [2]), encoder([noise, crop], [1, 2])
        np.testing.assert_allclose(together["embedding"], alone["embedding"], atol=1e-5)


def test_the_shipped_graph_has_only_operators_that_cuda_runs_too():
    nodes = onnx.load_from_string(Model(SHIPPED_MODEL).onnx).graph.node
    assert {node.op_type for node in nodes if node.domain} == {"MultiHeadAttention", "FastGelu"}


def test_an_export_that_disagrees_is_refused(shards, monkeypatch):
    monkeypatch.setattr("features.backbones.quantised.LARGEST_WEIGHT", 1)
    backbone = load_backbone(Recipe("dinov2", size=56))
    backbone.network[0].net.blocks = backbone.network[0].net.blocks[:2]
    with pytest.raises(SvpError, match="disagrees with torch"):
        export_encoder(backbone, list(crops_for(backbone, shards)), [1] * 3)


def test_a_change_of_less_than_a_step_outlasts_quantising():
    torch.manual_seed(0)
    whole, scale = quantise(torch.randn(64, 512))
    stored = (whole * scale).T
    assert torch.equal(quantise(stored)[0], whole)
    nudge = 0.1 * torch.randn(512).sign() * (whole.abs().T < 60)  # in steps
    kept = (quantise(stored + nudge * scale[:, None])[0] - whole).T
    assert (kept * nudge).sum() / nudge.square().sum() == pytest.approx(1, abs=0.1)


def test_the_hog_encoder_agrees_with_torch(hog_model, shards):
    assert least_agreement(Model(hog_model).onnx, load_backbone(Recipe("hog")), shards) > 0.9999
    assert Model(hog_model).bank.shape == (72, 28 * 28 * 31)


def test_a_timm_model_loads_by_name_and_exports(shards):
    backbone = load_backbone(Recipe("timm/resnet18.a1_in1k"))
    exported = export_encoder(backbone, list(crops_for(backbone, shards, [0, 5])), [1, 1])
    assert least_agreement(exported, backbone, shards) > 0.9999


@pytest.mark.parametrize(("layer", "width"), [("pool5", 25088), ("fc6", 4096), ("FC7", 4096)])
def test_vgg16_layers(layer, width, shards):
    backbone = load_backbone(Recipe("vgg16", layer))
    rows = backbone(torch.from_numpy(crops_for(backbone, shards, [1])))
    assert rows.shape == (1, width)
    assert rows.min() == 0, "after the ReLU"


@pytest.mark.parametrize(("layer", "classifier_layers"), [(None, 0), ("fc6", 3), ("fc7", 6)])
def test_alexnet_layers_are_torchvision_s(layer, classifier_layers, alexnet_file, shards):
    backbone, net = load_backbone(Recipe("alexnet", layer, weights=alexnet_file)), torchvision.models.alexnet().eval()
    net.load_state_dict(torch.load(alexnet_file))
    crops = torch.from_numpy(crops_for(backbone, shards))
    preset = torchvision.models.AlexNet_Weights.IMAGENET1K_V1.transforms()
    inputs = torchvision.transforms.functional.normalize(crops.permute(0, 3, 1, 2) / 255, preset.mean, preset.std)
    expected = net.classifier[:classifier_layers](net.features(inputs).flatten(1))
    torch.testing.assert_close(backbone(crops), torch.nn.functional.normalize(expected))


def test_alexnet_gives_the_thesis_s_matrix_and_rule(alexnet_file, renders, photo, tmp_path):
    build_model(renders, tmp_path / "model.h5", Recipe("alexnet", weights=alexnet_file))
    predictor = Predictor.load(tmp_path / "model.h5")
    assert predictor.model.bank.shape == (72, 9216)
    assert predictor.model.description.crop == Crop(227, padding=3, grey=True)
    view = predictor.predict(photo)
    assert (view.azimuth, view.elevation) == pytest.approx((40, 4))


def test_a_failed_download_is_an_error_not_random_weights(monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr(torchvision.models.WeightsEnum, "get_state_dict", offline)
    with pytest.raises(SvpError, match=r"no network.*--weights FILE"):
        load_backbone(Recipe("alexnet"))


@pytest.mark.parametrize("backbone", ["alexnet", "resnet18"])
def test_wrong_weights_are_refused_and_their_code_never_runs(backbone, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    (tmp_path / "trap.pth").write_bytes(pickle.dumps(Trap(), protocol=2))
    torch.save({"other": torch.zeros(1)}, tmp_path / "other.pth")
    for name in ("trap.pth", "other.pth", "absent.pth"):
        with pytest.raises(SvpError, match=name):
            load_backbone(Recipe(backbone, weights=tmp_path / name))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("recipe", "cause"), [(Recipe("dino"), "no backbone"), (Recipe("hog", "fc6"), "no layer")])
def test_unknown_names(recipe, cause):
    with pytest.raises(SvpError, match=cause):
        load_backbone(recipe)


@pytest.mark.parametrize("device", ["cuda:99", "tpu"])
def test_an_absent_device_is_an_error(device):
    with pytest.raises(SvpError, match=device):
        Device.choose(device)
    with pytest.raises(SvpError, match=device):
        runtime_device(Model(SHIPPED_MODEL).onnx, Crop(98), device)


@pytest.mark.skipif(torch.cuda.is_available(), reason="this GPU works")
def test_a_gpu_that_is_listed_but_does_not_work_is_not_used(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert not Device.choose("auto").is_gpu
    assert "using the CPU" in caplog.text
    with pytest.raises(SvpError, match="cuda cannot be used"):
        Device.choose("cuda")


@pytest.mark.parametrize("crop", [Crop(224), Crop(64, 9, grey=False)], ids=str)
def test_the_gpu_s_crop_is_the_cpu_s(crop, shards, random_shards):
    for shard in (shards[0], random_shards[0]):
        views = list(shard.pictures(range(6)))
        placements = torch.tensor([crop.placement(picture.size, box) for picture, box in views])
        images, masks = (torch.from_numpy(np.stack(layer)) for layer in zip(*shard.layers(range(6)), strict=True))
        gaps = np.abs(crop_renders(images, masks, placements, crop).numpy() - np.stack([crop(*view) for view in views]))
        assert gaps.mean() < 0.4
        assert np.mean(gaps > 2) < 0.003


def test_a_batch_is_halved_until_it_fits():
    def work(parts, room=3):
        if parts[0].stop > room:
            raise torch.OutOfMemoryError
        return [list(range(13))[part] for part in parts]

    assert in_parts(13, work) == [[0, 1, 2], [3, 4, 5], [6, 7, 8], [9, 10, 11], [12]]
    with pytest.raises(SvpError, match="too little free memory"):
        in_parts(13, lambda parts: work(parts, 0))
