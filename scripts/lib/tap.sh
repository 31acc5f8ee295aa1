# shellcheck shell=bash disable=SC2154 # common.sh sets unprivileged
#
# The one way to run tests that start clusters.  Source it after common.sh.

# Stop what tests have left, as they do if interrupted or if another bails out.
stop_clusters() {
	find "$test_dir" -name postmaster.pid -printf '%h\0' |
		as_tester xargs -0 -r -n1 pg_ctl stop --silent --mode=immediate --pgdata || true
}

# enter_tests PG_CONFIG DIR: go there, to test that server.  No cluster under
# DIR outlives the script.
enter_tests() {
	tested_bin=${1%/*} test_dir=$2
	tested_pgxs=$("$1" --pgxs)
	tested_pgxs=${tested_pgxs%/makefiles/*}
	hand_over "$test_dir"
	cd "$test_dir" || exit
	on_exit stop_clusters
}

# as_tester [NAME=VALUE]... COMMAND...
as_tester() {
	"${unprivileged[@]}" env PATH="$tested_bin:$PATH" "$@" 9>&-
}

# run_tap PROVE_ARGUMENT...: run TAP tests in the current directory.
run_tap() {
	# From 17 on, test clusters are copied from this instead of made afresh.
	[[ -d $test_dir/template ]] ||
		as_tester initdb --auth=trust --no-sync --lc-messages=C "$test_dir/template" >/dev/null

	say "Logs go to $PWD/tmp_check/log"
	# shellcheck disable=SC2086 # a list of flags
	as_tester INITDB_TEMPLATE="$test_dir/template" PGPORT=65432 \
		TESTDIR="$PWD" TESTDATADIR="$PWD/tmp_check" TESTLOGDIR="$PWD/tmp_check/log" \
		PG_REGRESS="$tested_pgxs/test/regress/pg_regress" PERL5LIB="t/lib:$tested_pgxs/test/perl" \
		enable_injection_points="$(sed -n 's/^enable_injection_points = //p' "$tested_pgxs/Makefile.global")" \
		prove --timer --directives --ext .pl -j"$(nproc)" ${PROVE_FLAGS:-} "$@"
}
