"""Runs the examples of the README and the manual. Those of a page run in order, in a folder that has what they name."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from tones import WORDS, XCONFIG, run, speak, write_corpus, write_wav

SOURCE = Path(__file__).resolve().parents[2]
PAGES = {page.name: page.read_text() for page in [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# The lines that cannot run here, by how they begin, under the reason.
NOT_RUN = {
    "they build or install Doppio": ["make ", "DOPPIO_INSTALL=no make", "micromamba ", "pip install "],
    "tools/check-install.sh runs them": ["cmake -S examples/own-component", "cmake --build /tmp/swish"],
    "make test-oracle does the same": ["cp build/lib/vosk/libvosk.so"],
    "test_examples.py starts them": ["python3 examples/python/"],
    "they need Kaldi's scripts or a model from them": [
        "nnet3-init $dir",
        "steps/nnet3/chain/train.py",
        "nnet3-fit --init=kaldi/",
    ],
    "the suite recipes runs these scripts": ["steps/nnet3/train.sh", "DOPPIO_CMD="],
    "they need a cluster, or CUDA": [
        "mpirun ",
        "srun ",
        "scp ",
        "export DOPPIO_CUDA",
        "build/tests/",
    ],
    "it is a benchmark": ["cmake --build build --target run-component"],
}
SKIPPED = tuple(start for starts in NOT_RUN.values() for start in starts)

# Training is kept short, and a file stands in for the microphone.
PRELUDE = """
nnet3-fit() { command nnet3-fit --num-epochs=1 --num-threads=1 "$@"; }
arecord() { sox talk.flac -t raw -r 16000 -; }
"""

FILES = """
sox a.wav b.flac; sox a.wav talk.flac; ffmpeg -loglevel error -i a.wav b.mp3; cp b.mp3 talk.mp3
cp a.wav lecture.wav; cp a.wav order.wav
echo "bad cab lights on" >talk.txt; echo "dab d a b" >new-words.txt; echo "dab ace" >my-sentences.txt
mkdir -p data/train conf exp/tdnnf; ln -s train data/mine; ln -s train data/new; ln -s train data/test
for file in "$PWD"/whole/*/*.wav; do
  id=$(basename "${file%/*}")-$(basename "$file" .wav)
  echo "$id $file" >>wav.scp; echo "$id $(cat "${file%wav}txt")" >>text; echo "$id ${id%-*}" >>utt2spk
done
awk '{ list[$2] = list[$2] " " $1 } END { for (speaker in list) print speaker list[speaker] }' utt2spk | sort >spk2utt
cp wav.scp text utt2spk spk2utt data/train; cp -r whole corpus; head -2 wav.scp >noise.scp
echo --num-ceps=13 >conf/mfcc.conf
nnet3-fit --num-threads=1 --network=tiny.xconfig --frames-per-minibatch=600 --num-epochs=20 --lexicon=lexicon.txt \\
  data/train trained
nnet3-export trained vosk-model-small-en-us
estimate-ngram ark:text other.arpa
compute-fbank-feats --num-mel-bins=40 scp:wav.scp ark,scp:"$PWD/all.ark",feats.scp
feat-to-len scp:feats.scp ark,t:- | awk '{ printf $1; while ($2--) printf " [ 3 1 ]"; print "" }' |
  tee post.ark >labels.ark
nnet3-init <(printf '%s\\n' "input-node name=input dim=4" "component name=norm type=BatchRenormComponent dim=4" \\
  "component-node name=norm component=norm input=input" "output-node name=output input=norm") in.raw
"""

# What a page takes for granted, beyond those files.
TRAINED = "cp -r trained exp/model"
BEFORE = {
    "c.md": "ln -s $SOURCE/examples; cmake --install $BUILD --prefix ~/doppio",
    "decoding.md": "ln -s $SOURCE/egs/{steps,utils} .; cp trained/{final.mdl,tree,phones.txt} exp/tdnnf; "
    "compute-cmvn-stats --spk2utt=ark:spk2utt scp:feats.scp ark,scp:cmvn.ark,data/test/cmvn.scp; "
    "cp feats.scp data/test; echo 3 >exp/tdnnf/frame_subsampling_factor",
    "exporting.md": TRAINED,
    "fine-tuning.md": TRAINED,
    "library.md": TRAINED,
    "python.md": "cp trained/final.mdl .",
}


def examples(page):
    return BLOCK.findall(PAGES[page])


def commands(language, code):
    lines = code.splitlines()
    return [line[2:] for line in lines if line.startswith("$ ")] if language == "console" else lines


def has_something_to_run(page):
    code = [commands(*example) for example in examples(page) if example[0] in ("sh", "console", "python", "cpp")]
    return page != "tools.md" and any(not line.startswith(SKIPPED) for lines in code for line in lines)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    write_corpus(folder / "whole", 60, seed=1, rate=16000)
    write_wav(folder / "a.wav", speak("bad cab . ace be", 16000), 16000)
    (folder / "tiny.xconfig").write_text(XCONFIG)
    spelt = {word: word for word in WORDS} | {"lights": "ace", "on": "be", "off": "da"}
    (folder / "lexicon.txt").write_text("".join(f"{word} {' '.join(tones)}\n" for word, tones in spelt.items()))
    run(FILES, folder)
    return folder


def run_cpp(blocks, folder):
    """Excerpts must be in the example that tools/check-install.sh runs. The rest become one program."""
    example = "".join((SOURCE / "examples/own-component/train-with-swish.cc").read_text().split())
    statements = [code for code in blocks if not all("".join(part.split()) in example for part in code.split("\n\n"))]
    includes = [line for code in statements for line in code.splitlines() if line.startswith("#include")]
    (folder / "main.cc").write_text(
        "\n".join(includes)
        + "\nusing namespace doppio; using namespace recognizer; void Record(std::string_view) {}\n"
        + "int main() { const std::vector<float> samples(44100);\n"
        + "".join(f"{{\n{code}}}\n" for code in statements)
        + "}\n"
    )
    build = "c++ -std=c++20 -I$SOURCE/src main.cc -L$BUILD/lib -Wl,-rpath,$BUILD/lib -ldoppio"
    assert run(f"{build} && ./a.out", folder).startswith("bad cab ")


@pytest.mark.parametrize("page", [page for page in PAGES if has_something_to_run(page)])
def test_the_examples_run(page, files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SOURCE", str(SOURCE))
    monkeypatch.setenv("BUILD", str(Path(shutil.which("nnet3-fit")).parents[1]))
    run(BEFORE.get(page, ""), tmp_path)
    shell, python, cpp, networks = [], [], [], []
    for language, code in examples(page):
        if language in ("sh", "console"):
            shell += [line for line in commands(language, code) if not line.startswith(SKIPPED)]
        elif language in ("python", "cpp"):
            (python if language == "python" else cpp).append(code)
        elif code.startswith("input"):
            networks.append(code)
    for network in networks:
        (tmp_path / ("net.config" if network.startswith("input-node") else "network.xconfig")).write_text(network)
    run("exec >printed" + PRELUDE + "\n".join(shell), tmp_path)
    if python:
        (tmp_path / "example.py").write_text("\n".join(python))
        assert "bad cab" in run(f"{sys.executable} example.py", tmp_path)
    if cpp:
        run_cpp(cpp, tmp_path)


def test_each_exception_is_still_needed():
    lines = [line for page in PAGES for example in examples(page) for line in commands(*example)]
    assert [start for start in SKIPPED if not any(line.startswith(start) for line in lines)] == []


def test_each_link_leads_somewhere():
    broken = []
    for page in [*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md"), *SOURCE.glob("egs/*/README.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or anchor not in ["", *anchors]:
                broken.append(f"{os.path.relpath(page, SOURCE)}: {file}#{anchor}")
    assert broken == []
