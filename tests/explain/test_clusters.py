"""What a report says of a vector column: clusters with their shares and examples, the norm, and the map."""

import json

import numpy as np
import pandas as pd
import pytest

import mmdcli
from mmdcli.report import html
from mmdcli.stats.clusters import changed_clusters

TOPICS = np.random.default_rng(0).normal(size=(12, 64))
USUAL = [50] * 10 + [0, 0]


def documents(counts, seed):
    rng = np.random.default_rng(seed)
    topics = rng.permutation(np.repeat(np.arange(12), counts))
    vectors = TOPICS[topics] + 0.5 * rng.normal(size=(len(topics), 64))
    texts = [f"a <b>note</b> on topic{topic} and the number {rng.integers(10**9)}" for topic in topics]
    return pd.DataFrame({"v": list(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)), "text": texts})


def of_vectors(before, after, **options):
    result = mmdcli.compare(before, after, permutations=99, **options)
    return result, [finding for finding in result.findings if finding.columns == ("v",)]


@pytest.fixture(scope="module")
def changed():
    return documents(USUAL, 1), documents([0, 150, *[40] * 8, 30, 0], 2)


def test_clusters_are_listed_with_their_shares_and_examples(changed):
    result, findings = of_vectors(*changed)
    found = {finding.figures["change"]: finding for finding in findings}
    planted = {"lost": (0, 0.1, 0), "grown": (1, 0.1, 0.3), "new": (10, 0, 0.06)}
    assert found.keys() == planted.keys()
    for change, (topic, *shares) in planted.items():
        figures, rows = found[change].figures, found[change].examples["rows"]
        assert [figures["before"], figures["after"]] == pytest.approx(shares, abs=0.025)
        texts = changed[change != "lost"].text
        assert all(row["values"]["text"] == texts[row["row"] - 1] for row in rows)
        assert all(f"topic{topic} " in row["values"]["text"] for row in rows)
    assert found["new"].message.startswith("v: a new cluster holds ")

    points, marks = np.array(result.witness.points), np.array(result.witness.clusters)
    mark = marks[found["new"].figures["cluster"] - 1]
    assert (points[np.argsort(np.linalg.norm(points[:, :2] - mark, axis=1))[:5], 2] == 1).all()
    page = html.render(result)
    assert page.count('class="mark"') == 3 and "<b>note" not in page and "&lt;b&gt;note" in page


def test_hidden_rows_leave_the_shares_and_nothing_else(changed):
    result, findings = of_vectors(*changed, hide_rows=True)
    assert len(findings) == 3 and not result.witness.points and not result.witness.clusters
    assert "topic" not in json.dumps(result.to_dict()) + html.render(result)


def test_a_refset_keeps_no_example_text(changed, tmp_path):
    mmdcli.build_refset(changed[0]).save(tmp_path / "notes.refset")
    found = {f.figures["change"]: f for f in of_vectors(tmp_path / "notes.refset", changed[1])[1]}
    assert "topic10" in found["new"].message and "topic" not in found["lost"].message


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda v: 7 * v, "v: the vectors' norm changed (median 1 → 7): they are no longer normalised"),
        (
            lambda v: v * np.repeat([3, 1], [50, 450])[:, None],
            "v: the vectors' norm changed, and is 1 in 100% → 90%",
        ),
        (lambda v: v + 0.03, "v: the vectors' centre moved"),
        (lambda v: v[:, :32], "v: the vectors' dimension changed: lists of 64 numbers in baseline but"),
    ],
)
def test_a_change_to_all_vectors_is_named_and_is_no_cluster(change, words):
    before, after = (documents(USUAL, seed)[["v"]] for seed in (3, 4))
    result, findings = of_vectors(before, after.assign(v=list(change(np.stack(after.v)))))
    assert result.drift and any(finding.message.startswith(words) for finding in findings)
    assert all(finding.kind != "cluster" for finding in findings)
    assert any(finding.kind == "norm" for finding in findings) == ("norm" in words)


@pytest.mark.slow
def test_like_samples_seldom_have_a_changed_cluster():
    rng = np.random.default_rng(5)
    drawn = (TOPICS[rng.integers(12, size=500)] + rng.normal(size=(500, 64)) for _ in range(100))
    assert (
        sum(bool(changed_clusters(*np.split(rows / 11, [(250, 450)[i % 2]]))) for i, rows in enumerate(drawn))
        <= 6
    )
