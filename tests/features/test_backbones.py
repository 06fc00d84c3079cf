import pickle

import numpy as np
import pytest
import torch
import torchvision

from features.backbones import load_backbone
from features.build import build_model
from features.device import Device
from features.export import export_encoder
from features.recipe import Recipe
from predict import Predictor, SvpError
from predict.encoder import Encoder
from predict.model import Model
from viewpoint.crop import Crop


def crops_for(backbone, shards, rows=(1, 8, 22)):
    return np.stack([Crop(backbone.size)(*view) for view in shards[1].pictures(rows)])


def least_agreement(onnx, backbone, shards):
    crops, encoder = crops_for(backbone, shards), Encoder(onnx)
    return (
        (np.stack([encoder(crop)["embedding"] for crop in crops]) * backbone(torch.from_numpy(crops)).numpy())
        .sum(axis=1)
        .min()
    )


@pytest.fixture(scope="module")
def alexnet_file(tmp_path_factory):
    """Untrained, in the layout of torchvision's download."""
    torch.manual_seed(0)
    torch.save(torchvision.models.alexnet().state_dict(), path := tmp_path_factory.mktemp("weights") / "alexnet.pth")
    return path


def test_the_default_int8_encoder_agrees_with_torch(default_model, shards):
    assert least_agreement(Model(default_model).encoder(), load_backbone(Recipe()), shards) > 0.99


def test_the_hog_encoder_agrees_with_torch(hog_model, shards):
    assert least_agreement(Model(hog_model).encoder(), load_backbone(Recipe("hog")), shards) > 0.9999
    assert Model(hog_model).bank.shape == (72, 28 * 28 * 31)


def test_a_timm_model_loads_by_name_and_exports(shards):
    backbone = load_backbone(Recipe("timm/resnet18.a1_in1k"))
    assert least_agreement(export_encoder(backbone, crops_for(backbone, shards)[0]), backbone, shards) > 0.9999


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
    assert isinstance(predictor.model.bank.base, np.memmap)
    assert predictor.model.description.crop == Crop(227, padding=3, grey=True)
    view = predictor.predict(photo)
    assert (view.azimuth, view.elevation) == (40, 4)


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


@pytest.mark.parametrize("name", ["hog", "dinov2"])
@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_mixed_precision_agrees_with_float32(name, target, shards):
    if target == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no CUDA GPU")
    device = Device.choose("cuda") if target == "cuda" else Device("CPU", torch.device("cpu"), torch.bfloat16, 1, 1)
    backbone = load_backbone(Recipe(name))
    crops = crops_for(backbone, shards, [1])
    expected = backbone(torch.from_numpy(crops))[0].numpy()
    assert device.embed(backbone.to(device.target), list(crops))[0] @ expected > 0.995
