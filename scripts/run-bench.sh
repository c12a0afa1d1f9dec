#!/usr/bin/env bash
# run-bench.sh OUT SUITE [OPTION...]: runs suites, or continues them if OUT holds
# a beginning, and leaves their report in OUT in every format, with its plots.
. "$(dirname "$0")/lib.sh"

out=$1
shift
tool=$BUILD/pg$PG_MAJOR/bin/pg_waltune_bench

say "The results go to $out. To continue after Ctrl-C, repeat with BENCH_OUT=$out"
"$tool" suite "$@" --resume --out "$out"
[[ " $* " != *" --dry-run "* ]] || exit 0
for format in mail:txt markdown:md csv:csv json:json; do
	"$tool" report "$out" --format "${format%:*}" >"$out/report.${format#*:}"
done
"$tool" report "$out" --format html --plots "$out/plots" >"$out/report.html"
say "The report is $out/report.html, with the other formats and plots/ beside it."
