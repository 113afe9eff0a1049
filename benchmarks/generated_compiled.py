"""Generated C, JavaScript and Java beside m2cgen's and emlearn's, for the same tree.

Each program goes from a record, in the form that its code takes, to a label.
Run: python -m benchmarks.generated_compiled
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import emlearn
import m2cgen

import treecompile
from benchmarks.generated import synthetic
from benchmarks.measuring import heading, row

ROWS, COLUMNS, ROUNDS = 20_000, 20, 40

# Each prints, for each contender, its best nanoseconds a row and the sum of its labels.
C = """
#include <stdio.h>
#include <time.h>
#include "model.h"
#include "m2cgen.c"
#include "eml.h"
static union { model_features record; double cells[COLUMNS]; } rows[ROWS];
static float singles[ROWS][COLUMNS];
__attribute__((noinline)) static int ours(int i) { return model_classify(&rows[i].record); }
__attribute__((noinline)) static int eml(int i) { return eml_predict(singles[i], COLUMNS); }
__attribute__((noinline)) static int theirs(int i) {
    double s[3];
    score(rows[i].cells, s);
    return s[0] >= s[1] && s[0] >= s[2] ? 0 : s[1] >= s[2] ? 1 : 2;
}
static double now(void) {
    struct timespec t;
    timespec_get(&t, TIME_UTC);
    return t.tv_sec % 10000 * 1e9 + t.tv_nsec;
}
int main(void) {
    if (!fread(rows, sizeof rows, 1, fopen("rows.bin", "rb"))) return 1;
    for (int i = 0; i < ROWS; i++) for (int j = 0; j < COLUMNS; j++)
        singles[i][j] = rows[i].cells[j];
    int (*jobs[])(int) = {ours, theirs, eml};
    double best[] = {1e99, 1e99, 1e99};
    long sums[3];
    for (int round = 0; round < ROUNDS; round++) for (int job = 0; job < 3; job++) {
        double start = now();
        long sum = 0;
        for (int i = 0; i < ROWS; i++) sum += jobs[job](i);
        double took = (now() - start) / ROWS;
        if (took < best[job]) best[job] = took;
        sums[job] = sum;
    }
    for (int job = 0; job < 3; job++) printf("%f %ld\\n", best[job], sums[job]);
}
"""
JAVASCRIPT = """
import { readFileSync } from "node:fs";
import { classify } from "./model.mjs";
import { score } from "./m2cgen.mjs";
const cells = new Float64Array(new Uint8Array(readFileSync("rows.bin")).buffer);
const arrays = Array.from({ length: ROWS }, (_, i) => cells.subarray(i * COLUMNS, ++i * COLUMNS));
const rows = arrays.map((r) => RECORD);
const argmax = (s) => (s[0] >= s[1] && s[0] >= s[2] ? 0 : s[1] >= s[2] ? 1 : 2);
const jobs = [
  () => { let sum = 0; for (const r of rows) sum += classify(ARGUMENTS); return sum; },
  () => { let sum = 0; for (const r of rows) sum += argmax(score(INPUT)); return sum; },
];
const best = [Infinity, Infinity], sums = [];
for (let round = 0; round < ROUNDS * 5; round++) jobs.forEach((job, index) => {
  const start = performance.now();
  sums[index] = job();
  best[index] = Math.min(best[index], ((performance.now() - start) * 1e6) / ROWS);
});
best.forEach((time, index) => console.log(time, sums[index]));
"""
JAVA = """
import java.nio.*;
import java.nio.file.*;
public class Main {
    static double[][] cells = new double[ROWS][COLUMNS];
    static Model.Features[] records = new Model.Features[ROWS];
    static long ours() {
        long sum = 0;
        for (Model.Features record : records) sum += Model.classify(record);
        return sum;
    }
    static long theirs() {
        long sum = 0;
        for (double[] row : cells) {
            double[] s = Peer.score(row);
            sum += s[0] >= s[1] && s[0] >= s[2] ? 0 : s[1] >= s[2] ? 1 : 2;
        }
        return sum;
    }
    public static void main(String[] arguments) throws Exception {
        DoubleBuffer all = ByteBuffer.wrap(Files.readAllBytes(Paths.get("rows.bin")))
            .order(ByteOrder.nativeOrder()).asDoubleBuffer();
        for (double[] row : cells) all.get(row);
        for (int i = 0; i < ROWS; i++) {
            Model.Features record = records[i] = new Model.Features();
            double[] r = cells[i];
            ASSIGNMENTS
        }
        int jobs = Peer.score(cells[0]) == null ? 1 : 2;
        double[] best = {1e99, 1e99};
        long[] sums = new long[2];
        for (int round = 0; round < ROUNDS * 5; round++) for (int job = 0; job < jobs; job++) {
            long start = System.nanoTime();
            sums[job] = job == 0 ? ours() : theirs();
            best[job] = Math.min(best[job], (System.nanoTime() - start) / (double) ROWS);
        }
        for (int job = 0; job < jobs; job++) System.out.println(best[job] + " " + sums[job]);
    }
}
"""
# It takes the place of a class of m2cgen's that javac refuses as too large.
NO_PEER = "class Peer { static double[] score(double[] row) { return null; } }"
BLANKS = {
    "ROWS": ROWS,
    "COLUMNS": COLUMNS,
    "ROUNDS": ROUNDS,
    "ASSIGNMENTS": " ".join(f"record.x{n} = r[{n}];" for n in range(COLUMNS)),
}
_FIELDS = ", ".join(f"r.x{n}" for n in range(COLUMNS))
_CELLS = [f"r[{n}]" for n in range(COLUMNS)]
# A JavaScript record is an object, or the very array that m2cgen's code takes.
RECORDS = {
    "objects": {
        "RECORD": "({" + ", ".join(f"x{n}: {cell}" for n, cell in enumerate(_CELLS)) + "})",
        "ARGUMENTS": _FIELDS,
        "INPUT": f"[{_FIELDS}]",
    },
    "arrays": {"RECORD": "[...r]", "ARGUMENTS": ", ".join(_CELLS), "INPUT": "r"},
}


def contests(fitted):
    """For each language: its files, ours first, then m2cgen's; and the commands that run them."""
    tree = treecompile.from_sklearn(fitted)
    inline = emlearn.convert(fitted, method="inline", dtype="float").save(name="eml")
    yield (
        "C",
        {
            "model.h": treecompile.emit(tree, "c"),
            "m2cgen.c": m2cgen.export_to_c(fitted),
            "eml.h": inline,
            "main.c": filled(C),
        },
        [["gcc", "-O2", f"-I{emlearn.includedir}", "main.c", "-o", "main", "-lm"], ["./main"]],
    )
    for form, blanks in RECORDS.items():
        yield (
            f"JavaScript, from {form}",
            {
                "model.mjs": treecompile.emit(tree, "javascript"),
                "m2cgen.mjs": "export " + m2cgen.export_to_javascript(fitted),
                "main.mjs": filled(JAVASCRIPT, **blanks),
            },
            [["node", "main.mjs"]],
        )
    yield (
        "Java",
        {
            "Model.java": treecompile.emit(tree, "java"),
            "Peer.java": m2cgen.export_to_java(fitted, class_name="Peer"),
            "Main.java": filled(JAVA),
        },
        [["javac", "Model.java", "Peer.java", "Main.java"], ["java", "-cp", ".", "Main"]],
    )


def filled(program, **more):
    for blank, value in (BLANKS | more).items():
        program = program.replace(blank, str(value))
    return program


def time_inside(files, commands, rows, total):
    """Each contender's nanoseconds a row, by the program's own clock."""
    with tempfile.TemporaryDirectory() as folder:
        rows.tofile(Path(folder, "rows.bin"))
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        if "Peer.java" in files:
            built = subprocess.run(["javac", "Peer.java"], cwd=folder, capture_output=True)
            if b"code too large" in built.stderr:
                Path(folder, "Peer.java").write_text(NO_PEER, encoding="utf-8")
        for command in commands:
            done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
    results = [line.split() for line in done.stdout.splitlines()]
    sums = [int(labels) for _, labels in results]
    # A peer rounds its cuts, so a few of its labels may differ.
    assert sums[0] == total and all(abs(other - total) < ROWS / 500 for other in sums)
    return [float(nanoseconds) for nanoseconds, _ in results]


def main():
    sys.setrecursionlimit(20_000)
    heading("Language", "Nodes", "Ours", "m2cgen", "Speed-up", "emlearn", "Our source", "m2cgen's")
    for leaves in (50, 500, 5_000):
        fitted, rows = synthetic(leaves, ROWS, COLUMNS)
        for language, files, commands in contests(fitted):
            times = time_inside(files, commands, rows, fitted.predict(rows).sum())
            ours, theirs, eml = [*(f"{time:.1f} ns" for time in times), "", ""][:3]
            speed_up = f"{times[1] / times[0]:.1f}" if theirs else ""
            sizes = [f"{len(text) / 1000:,.0f} kB" for text in list(files.values())[:2]]
            cells = [language, f"{fitted.tree_.node_count:,}", ours, theirs or "does not compile"]
            row(*cells, speed_up, eml, *sizes)


if __name__ == "__main__":
    main()
