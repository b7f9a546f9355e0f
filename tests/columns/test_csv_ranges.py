"""On a cluster a text file is read in byte ranges, which must give what one reader gives."""

import gzip

import numpy as np
import pytest

from mmdcli.errors import InputError
from mmdcli.sources.options import Sizes

SIZES = Sizes(head_bytes=500, chunk_bytes=700, range_bytes=1_500, bytes_a_column=0, block=170, sample=100)
ROWS = [f"{i % 7},{value:.4f},w{i % 3}" for i, value in enumerate(np.random.default_rng(0).normal(size=900))]


def text(middle=(), above="a,b,c\n", below="\n", newline="\n"):
    return (above + "\n".join([*ROWS[:500], *middle, *ROWS[500:]]) + below).replace("\n", newline)


SPLIT = {
    "plain": text(),
    "crlf": text(newline="\r\n"),
    "no last newline": text(below=""),
    "titles": text(above="Report\na,b,c\n"),
    "footer": text(below="\n\n(900 rows)\n"),
    "mark and quotes": text(['1,2.5,"x, ""y"""', '"",2.5,é'], above='\ufeff"a","b","c"\n'),
    "blank line": text([""]),
    "blank row": text([",,"]),
    "ragged blank row": text([" ,"]),
}
WHOLE = {
    "quoted line break": text(['1,2.5,"x\n3,4.5,y"']),
    "escaped quote": text(['1,2.5,"x\\",y"']),
    "inch mark": text(['1,2.5,5" nail']),
    "carriage returns": text(newline="\r"),
    "compressed": gzip.compress(text().encode(), compresslevel=0),
}


@pytest.mark.parametrize("case", SPLIT | WHOLE)
def test_ranges_give_the_rows_and_the_sample_of_one_reader(read, save, columns, case):
    path = save("a.csv", (SPLIT | WHOLE)[case])
    one, many = (read(path, sizes=SIZES, scheduler=scheduler) for scheduler in (None, "local"))
    assert (len(many.datasets[0].parts) > 2) == (case in SPLIT) and len(one.datasets[0].parts) == 1
    assert columns(many) == columns(one) and many.warnings == one.warnings
    assert columns(many.datasets[0].summary.sample) == columns(one.datasets[0].summary.sample)


def test_a_fault_in_a_later_range_is_given_its_line_in_the_file(read, save):
    with pytest.raises(InputError, match="line 502: 2 field"):
        read(save("a.csv", text(["1,2"])), sizes=SIZES, scheduler="local")
