"""Times an epoch of nnet3-fit on Mini LibriSpeech with its defaults, beside another build. Use a quiet machine."""

import argparse
import os
import re
import tempfile
from pathlib import Path

from timing import Contender, race

HERE = Path(__file__).resolve().parent
DOPPIO = Path(os.environ.get("DOPPIO_BIN", HERE.parent / "build/bin"))
TEST_SPEAKERS = {"2136", "4640", "669", "7312"}


def network() -> str:
    """Ten TDNN-F layers of 768, so that builds with other defaults do the same work."""
    dropout, decay = "dropout-proportion=0", "l2-regularize=0.008"
    lines = [
        "input name=input",
        "batchrenorm-component name=input-norm",
        "relu-batchrenorm-dropout-layer name=tdnn1 input=Append(-2,-1,0,1,2) dim=768 "
        f"dropout-per-dim-continuous=true {dropout} {decay}",
        *(
            f"tdnnf-layer name=tdnnf{i} dim=768 bottleneck-dim=96 time-stride={1 if i < 4 else 3} "
            f"norm=batchrenorm {dropout} {decay}"
            for i in range(2, 12)
        ),
        f"linear-component name=prefinal dim=192 orthonormal-constraint=-1 {decay}",
        f"prefinal-layer name=prefinal-chain big-dim=768 small-dim=192 norm=batchrenorm {decay}",
        "output-layer name=output include-log-softmax=false l2-regularize=0.004",
    ]
    return "".join(f"{line}\n" for line in lines)


def write_data(corpus: Path, dictionary: Path, folder: Path) -> None:
    """The training speakers, and a lexicon of their words. Words that the dictionary lacks become <unk>."""
    entries = [re.sub(r"\(\d+\)", "", line).split() for line in dictionary.read_text().splitlines()]
    known = {entry[0] for entry in entries}
    used: set[str] = set()
    (folder / "data").mkdir(exist_ok=True)
    with (folder / "data/wav.scp").open("w") as audio, (folder / "data/text").open("w") as text:
        for listing in sorted(corpus.resolve().glob("*/*/*.trans.txt")):
            if listing.parent.parent.name in TEST_SPEAKERS:
                continue
            for key, *words in map(str.split, listing.read_text().lower().splitlines()):
                used.update(words)
                print(key, listing.parent / f"{key}.flac", file=audio)
                print(key, *(word if word in known else "<unk>" for word in words), file=text)
    lines = ["<unk> SPN", *(" ".join(entry) for entry in entries if entry[0] in used)]
    (folder / "lexicon.txt").write_text("".join(f"{line}\n" for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="LibriSpeech's folder train-clean-5")
    parser.add_argument("dictionary", type=Path, help="the CMU pronouncing dictionary, in lower case")
    parser.add_argument("--against", type=Path, help="the folder of another build's tools")
    parser.add_argument("--flags", default="--num-epochs=1", help="of nnet3-fit")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=1, help="runs of each build")
    options = parser.parse_args()

    command = f"rm -rf model; nnet3-fit {options.flags} --network=network.xconfig --lexicon=lexicon.txt data model"
    builds = {"the other build": options.against, "this build": DOPPIO}
    contenders = [Contender(name, tools.resolve(), command, options.threads) for name, tools in builds.items() if tools]
    with tempfile.TemporaryDirectory() as temporary:
        write_data(options.corpus, options.dictionary, Path(temporary))
        (Path(temporary) / "network.xconfig").write_text(network())
        race(f"nnet3-fit {options.flags}", contenders, Path(temporary), options.repeats, None)


if __name__ == "__main__":
    main()
