import struct

import numpy as np
import pytest
from tones import RATE, run, speak, write_wav

import doppio


def from_text(entry):
    """A matrix from the one entry of a text archive, without the package's reader."""
    return np.loadtxt(entry[entry.index("[") + 1 : entry.index("]")].splitlines())


def assert_close(ours, reference):
    assert ours.shape == reference.shape
    assert np.linalg.norm(ours - reference) <= 1e-5 * np.linalg.norm(reference)


@pytest.fixture
def wav(tmp_path):
    (tmp_path / "wav.scp").write_text("a a.wav\n")
    return write_wav(tmp_path / "a.wav", speak("bad cab"))


def test_read_audio(wav):
    samples, rate = doppio.read_audio(wav)
    assert (samples.dtype, rate) == (np.float32, RATE)
    np.testing.assert_array_equal(samples * 32768, speak("bad cab"))
    doubled, rate = doppio.read_audio(wav, 16000)
    assert rate == 16000
    np.testing.assert_allclose(doubled[::2], samples, atol=0.02)


@pytest.mark.parametrize("kind", ["mfcc", "fbank"])
def test_features_are_the_tools(wav, kind):
    flags = "--dither=0 --sample-frequency=8000 --num-mel-bins=20 --snip-edges=false"
    reference = from_text(run(f"compute-{kind}-feats {flags} scp:wav.scp ark,t:-", wav.parent))
    options = {"dither": 0, "num_mel_bins": 20, "snip_edges": False}
    compute = getattr(doppio, kind)
    assert_close(compute(wav, **options), reference)
    assert_close(compute(speak("bad cab") / 32768, RATE, **options), reference)
    assert len(compute(wav, sample_frequency=16000, **options)) == len(reference)


def test_features_of_too_little_audio_and_with_bad_options(wav, model):
    assert doppio.mfcc(np.zeros(0), RATE).shape == (0, 13)
    assert model.features(np.zeros(5), RATE).shape == (0, 40)
    assert len(model.outputs(np.zeros(0), RATE)) == 0
    with pytest.raises(doppio.BadSettingError, match="num_ceps"):
        doppio.fbank(wav, num_ceps=3)


def test_a_models_outputs_are_its_networks_on_its_features(shared, model, wav):
    features = model.features(wav)
    rows = "\n".join(" ".join(map(repr, row)) for row in features.tolist())
    (wav.parent / "feats.txt").write_text(f"a [\n{rows} ]\n")
    command = f"nnet3-compute --frame-subsampling-factor=3 {shared}/model/final.mdl ark:feats.txt ark,t:-"
    reference = from_text(run(command, wav.parent))
    assert_close(model.outputs(wav), reference)
    assert_close(doppio.Network(shared / "model/final.mdl", frame_subsampling_factor=3).compute(features), reference)
    assert model.output_period == pytest.approx(0.03)


def test_a_network_takes_ivectors_and_refuses_what_does_not_fit(tmp_path):
    (tmp_path / "config").write_text(
        "input-node name=input dim=2\ninput-node name=ivector dim=1\n"
        "output-node name=output input=Append(Offset(input, 1), ReplaceIndex(ivector, t, 0))\n"
    )
    run("nnet3-init config 0.raw; mv 0.raw 'true |'", tmp_path)
    network = doppio.Network(tmp_path / "true |")
    assert network.compute([[1, 2], [3, 4], [5, 6]], [9]).tolist() == [[3, 4, 9], [5, 6, 9], [5, 6, 9]]
    with pytest.raises(doppio.BadSettingError, match="ivector_period"):
        network.compute([[1, 2]], [[9], [8]])
    for features, ivectors in [([[1, 2, 3]], [9]), ([1, 2], [9]), ([[1, np.nan]], [9]), ([[1, 2]], None)]:
        with pytest.raises(doppio.Error):
            network.compute(features, ivectors)
    with pytest.raises(doppio.BadInputError, match="config"):
        doppio.Network(tmp_path / "config")


# Kaldi's binary forms, spelt out.
FORMS = {
    "matrix": (np.array([[1, 2]], np.float32), b"FM " + struct.pack("<bibi2f", 4, 1, 4, 2, 1, 2)),
    "double_matrix": (np.array([[0.1], [2]]), b"DM " + struct.pack("<bibi2d", 4, 2, 4, 1, 0.1, 2)),
    "vector": (np.array([1, 2], np.float32), b"FV " + struct.pack("<bi2f", 4, 2, 1, 2)),
    "double_vector": (np.array([0.1]), b"DV " + struct.pack("<bid", 4, 1, 0.1)),
    "integers": (np.array([7, -1], np.int32), struct.pack("<bibibi", 4, 2, 4, 7, 4, -1)),
}


@pytest.mark.parametrize("kind", FORMS)
def test_tables_have_kaldis_bytes(tmp_path, kind):
    array, content = FORMS[kind]
    doppio.write_table(f"ark,scp:{tmp_path}/a.ark,{tmp_path}/a.scp", {"é": array})
    assert (tmp_path / "a.ark").read_bytes() == "é ".encode() + b"\0B" + content
    ((key, found),) = doppio.read_table(f"ark:{tmp_path}/a.ark", kind)
    with doppio.Table(f"scp:{tmp_path}/a.scp", kind) as table:
        for each in (found, table[key]):
            np.testing.assert_array_equal(each, array, strict=True)
        assert ("é" in table, "b" in table, table.get("b")) == (True, False, None)
        with pytest.raises(KeyError):
            table["b"]
    with pytest.raises(doppio.BadSettingError, match="closed"):
        table["é"]


def test_compressed_matrices_and_pipes_are_read(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(4, 30)).T
    doppio.write_table(f"ark:| copy-feats --print-args=false --compress=true ark:- ark:{tmp_path}/a", [("a", matrix)])
    np.testing.assert_allclose(dict(doppio.read_table(f"ark:cat {tmp_path}/a |"))["a"], matrix, atol=0.05)
    with pytest.raises(doppio.SystemCallError, match="exit status 3"):
        list(doppio.read_table(f"ark:cat {tmp_path}/a; exit 3 |"))


def test_a_script_runs_commands_only_if_allowed(tmp_path):
    (tmp_path / "a.scp").write_text("a echo '[ 1 2 ]' |\n")
    with pytest.raises(doppio.Error, match="run_commands"):
        list(doppio.read_table(f"scp:{tmp_path}/a.scp", "vector"))
    assert doppio.Table(f"scp:{tmp_path}/a.scp", "vector", run_commands=True)["a"].tolist() == [1, 2]


@pytest.mark.parametrize(
    "bad", [("b", np.zeros((1, 1, 1))), ("b", [[1, 2]]), ("b", [1 << 40]), ("b", ["x"]), ("b c", [1.0]), ("", [1.0])]
)
def test_a_failed_write_leaves_the_old_file(tmp_path, bad):
    (tmp_path / "a.ark").write_text("old")
    with pytest.raises(doppio.BadInputError, match="key|one word"):
        doppio.write_table(f"ark:{tmp_path}/a.ark", [("a", [1.0]), bad])
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.ark", "old")]


def test_a_damaged_table_names_its_file_and_key(tmp_path):
    (tmp_path / "a.ark").write_bytes(b"utt \0B" + FORMS["matrix"][1][:-2])
    with pytest.raises(doppio.BadInputError, match="a.ark.*utt"):
        list(doppio.read_table(f"ark:{tmp_path}/a.ark"))
    with pytest.raises(doppio.BadSettingError, match="kind is 'tensor'"):
        doppio.Table(f"ark:{tmp_path}/a.ark", "tensor")
