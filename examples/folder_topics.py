"""Prints the topics of a folder of text files: python examples/folder_topics.py FOLDER"""

import argparse
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer

from punchcut import GibbsLDA


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pattern", default="*.txt", help="the files to read (default: *.txt)")
    parser.add_argument("--topics", type=int, default=10)
    parser.add_argument("--sweeps", type=int, default=1000)
    args = parser.parse_args()
    files = sorted(path for path in args.folder.rglob(args.pattern) if path.is_file())
    if not files:
        parser.error(f"no {args.pattern} files under {args.folder}")

    vectorizer = CountVectorizer(input="filename", decode_error="replace", stop_words="english")
    counts = vectorizer.fit_transform(files)
    model = GibbsLDA(args.topics, n_iter=args.sweeps, random_state=0, verbose=1).fit(counts)

    shares = model.topic_counts_ / counts.sum()
    typical = model.doc_topic_.argmax(axis=0)
    for topic, words in enumerate(model.top_words(8, vectorizer.get_feature_names_out())):
        print(f"{shares[topic]:4.0%}  {' '.join(words)}  ({files[typical[topic]].name})")


if __name__ == "__main__":
    main()
