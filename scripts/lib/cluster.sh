# shellcheck shell=bash
#
# Sourced after common.sh: start a throw-away cluster that preloads the library
# and has pgbench's tables, at more than twice the size of its pool.  The
# client programs on PATH then connect to it.  It ends with this shell.

pg_config=$("${top:?}/scripts/server")
PATH=${pg_config%/*}:$PATH

cluster=$(mktemp -d /tmp/clocksweep.XXXXXX)

# The janitor removes the cluster when it is told to, or when its pipe closes
# because we were killed.  In a session of its own, it never gets a Ctrl-C.
# shellcheck disable=SC2016,SC2154 # expanded by the janitor; from common.sh
exec {janitor}> >(exec env -C / setsid "${unprivileged[@]}" bash -c '
	read -r
	[[ ! -e $0/data/postmaster.pid ]] || pg_ctl stop --silent --mode=immediate --pgdata="$0/data"
	rm -rf "$0"' "$cluster")
janitor_pid=$!
remove_cluster() {
	echo >&"$janitor"
	wait "$janitor_pid"
}
on_exit remove_cluster

hand_over "$cluster"
export PGHOST=$cluster PGPORT=5432 PGUSER=postgres PGDATABASE=postgres

say "Starting a throw-away cluster in $cluster"
logged "$cluster/setup.log" env -C / "${unprivileged[@]}" initdb --username=postgres \
	--auth=trust --no-locale --encoding=UTF8 --no-sync "$cluster/data"
cat >>"$cluster/data/postgresql.conf" <<EOF
listen_addresses = ''
unix_socket_directories = '$cluster'
fsync = off
max_connections = 20
shared_buffers = 64MB
shared_preload_libraries = 'clocksweep_batch'
clocksweep_batch.batch_size = 64	# small machines would choose 1
EOF

env -C / "${unprivileged[@]}" pg_ctl start --silent --pgdata="$cluster/data" \
	--log="$cluster/server.log" {janitor}>&- ||
	die "the server did not start: $(cat "$cluster/server.log")"

logged "$cluster/setup.log" pgbench --initialize --scale=10 --quiet
psql -Xqc 'CREATE EXTENSION clocksweep_batch'
