# shellcheck shell=bash
#
# Sourced after common.sh: start a throw-away cluster that preloads the library
# and has pgbench's tables, at more than twice the size of its pool.  The
# client programs on PATH then connect to it.  It ends with this shell.

pg_config=$("${top:?}/scripts/server")
PATH=${pg_config%/*}:$PATH

cluster=$(mktemp -d /tmp/clocksweep.XXXXXX)
postmaster=
remove_cluster() {
	[[ -z $postmaster ]] || { kill -QUIT "$postmaster" && wait "$postmaster"; } || true
	rm -rf "$cluster"
}
trap remove_cluster EXIT
hand_over "$cluster"
export PGHOST=$cluster PGPORT=5432 PGUSER=postgres PGDATABASE=postgres

say "Starting a throw-away cluster in $cluster"
# shellcheck disable=SC2154 # from common.sh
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

# In a session of its own, so that Ctrl-C in psql does not stop it; the death
# signal does if we are killed.
env -C / setsid setpriv --pdeathsig QUIT "${unprivileged[@]}" \
	postgres -D "$cluster/data" >"$cluster/server.log" 2>&1 &
postmaster=$!
until pg_isready --quiet; do
	kill -0 "$postmaster" 2>/dev/null || die "the server did not start: $(cat "$cluster/server.log")"
	sleep 0.1
done

logged "$cluster/setup.log" pgbench --initialize --scale=10 --quiet
psql -Xqc 'CREATE EXTENSION clocksweep_batch'
