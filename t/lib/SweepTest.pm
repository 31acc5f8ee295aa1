# Helpers for the TAP tests.  Mind these traps:
#
# - Where victims must be exact, set bgwriter_lru_maxpages = 0, since the writer
#   pins what it cleans.
# - A new session reads catalogs, and can evict or write the pages that you are
#   counting.
# - A small pool caps the batch size, so check that batches are in force.  Avoid
#   multiples of 64, or no batch will straddle the pool's end.
package SweepTest;

use strict;
use warnings FATAL => 'all';
use feature 'state';

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(
  new_node start_node status backend set_and_reload wait_for wait_until_alone
  ticks_add_up run_pgbench start_pgbench terminate_pgbench random_settings
  restart_with restart_warm crash sparse_table $HAND $SMALL_POOL $QUIET
  pg_config server_major server_is_patched stock_prefix need_patched_server
  has_freelist need_module skip_rest
);

# The hand in ticks, from the columns of clocksweep_batch_status
our $HAND = 'complete_passes * buffers + next_victim_buffer - 1';

# Settings for about the smallest pool that does not cap batches of 64.
our $SMALL_POOL = q{
shared_buffers = 5003
max_connections = 16
max_worker_processes = 0
max_wal_senders = 0
};

# Settings that leave the buffer headers to the test.  A buffer that the
# background writer is cleaning is pinned, and so skipped.  The launcher of
# logical replication reads a catalog when it pleases.
our $QUIET = q{
bgwriter_lru_maxpages = 0
max_logical_replication_workers = 0
};

# What the pg_config on PATH says to an option.
sub pg_config
{
	my ($option) = @_;

	return (run_command([ 'pg_config', $option ]))[0];
}

sub server_major
{
	return (pg_config('--version') =~ /(\d+)/)[0];
}

# Up to 18, empty buffers are handed out without a sweep.
sub has_freelist
{
	return server_major() < 19;
}

# Whether the server on PATH has the hook.
sub server_is_patched
{
	state $patched = system('grep', '-q', 'StrategyRegisterSweep',
		pg_config('--bindir') . '/postgres') == 0;

	return $patched;
}

# End the test file, since the installed server lacks something.  "make test",
# which sets STOCK_PREFIX, provides everything, so there that is a failure.
sub skip_rest
{
	my ($reason) = @_;

	die $reason if $ENV{STOCK_PREFIX};
	plan skip_all => $reason unless Test::More->builder->current_test;
	Test::More->builder->skip("the rest $reason");
	done_testing();
	exit;
}

sub need_patched_server
{
	skip_rest('needs a patched server') unless server_is_patched();
	return;
}

# Require a library of t/modules/ or contrib.
sub need_module
{
	my ($name) = @_;

	skip_rest("needs $name installed, from "
		  . (-d "t/modules/$name" ? "t/modules/$name" : 'contrib'))
	  unless -e pg_config('--pkglibdir') . "/$name.so";
	return;
}

# The install_path of a stock server: undefined if that is the one on PATH.
sub stock_prefix
{
	skip_rest('needs a stock server beside the patched one')
	  if server_is_patched() && !$ENV{STOCK_PREFIX};
	return $ENV{STOCK_PREFIX};
}

# new_node(NAME, OPTION => VALUE, ...): a cluster that is not started yet.
#
#   stock   => 1         use a server without the hook patch
#   either  => 1         use the server on PATH, with or without it
#   preload => 'a,b'     instead of just clocksweep_batch
#   conf    => '...'     further settings
#   init    => [ ... ]   arguments for init()
#
# If there is no such server, or no such library, the test file ends here.
#
# The default pool is a prime number of buffers, so that batches straddle its
# end, and large enough that batches of 64 are not capped.
sub new_node
{
	my ($name, %options) = @_;
	my $preload = $options{preload} // 'clocksweep_batch';

	need_patched_server() unless $options{stock} || $options{either};
	need_module($_) for grep { $_ ne 'clocksweep_batch' } $preload =~ /\w+/g;
	my $node = PostgreSQL::Test::Cluster->new($name,
		install_path => $options{stock} ? stock_prefix() : undef);

	$node->init(@{ $options{init} // [] });
	$node->append_conf(
		'postgresql.conf', qq{
shared_preload_libraries = '$preload'
shared_buffers = 20011
max_connections = 20
autovacuum = off
log_statement = none
statement_timeout = ${PostgreSQL::Test::Utils::timeout_default}s
clocksweep_batch.batch_size = 64
} . ($options{conf} // ''));
	return $node;
}

# The same, but running, with the extensions created and the freelist empty.
sub start_node
{
	my (@arguments) = @_;
	my $node = new_node(@arguments);

	need_module('test_sweep');
	$node->start;
	$node->safe_psql(
		'postgres', q{
CREATE EXTENSION clocksweep_batch;
CREATE EXTENSION test_sweep;
SELECT probe_set_usage(0);
});
	return $node;
}

# Restart with further lines of configuration.  Returns the new log.
sub restart_with
{
	my ($node, $settings) = @_;

	$node->stop;
	$node->append_conf('postgresql.conf', $settings);
	my $offset = -s $node->logfile;
	$node->start;
	return slurp_file($node->logfile, $offset);
}

# Make the postmaster create shared memory anew, by killing the given process
# or else the checkpointer.
sub crash
{
	my ($node, $pid) = @_;
	my $offset = -s $node->logfile;

	$pid //= $node->safe_psql('postgres',
		"SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'");
	kill 'KILL', $pid or die "could not kill process $pid: $!";
	$node->wait_for_log(qr/reinitializing.*ready to accept connections/s,
		$offset);
	return;
}

# Create a table, by default "pages", of so many empty pages, which take no
# disk space.
sub sparse_table
{
	my ($node, $pages, $name) = @_;
	$name //= 'pages';
	my $file = $node->safe_psql('postgres',
		"CREATE TABLE $name (); SELECT pg_relation_filepath('$name')");

	truncate $node->data_dir . "/$file", 8192 * $pages
	  or die "could not extend \"$file\": $!";
	return;
}

# Restart with the catalogs in the pool and the freelist empty.  Our sweep
# has not run then, and looking at the views does not make it.
sub restart_warm
{
	my ($node) = @_;

	$node->safe_psql('postgres', 'CREATE EXTENSION IF NOT EXISTS pg_prewarm');

	# With no freelist, the server's own sweep must find those buffers.
	my $file = $node->data_dir . '/postgresql.auto.conf';
	my $size = -s $file;
	append_to_file($file, "clocksweep_batch.enabled = off\n") unless has_freelist();
	$node->restart;
	$node->safe_psql(
		'postgres', q{
SELECT count(pg_prewarm(oid, fork => fork))
FROM pg_class, unnest('{main,vm,fsm}'::text[]) fork
WHERE relnamespace IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace)
  AND relkind IN ('r', 'i', 't') AND pg_relation_size(oid, fork) > 0;
SELECT probe_set_usage(0)});
	return if has_freelist();

	truncate $file, $size or die "could not truncate \"$file\": $!";
	my $loaded = $node->safe_psql('postgres', 'SELECT pg_conf_load_time()');
	$node->reload;
	wait_for($node, "SELECT pg_conf_load_time() > '$loaded'");
	return;
}

# Select from clocksweep_batch_status.
sub status
{
	my ($node, $columns) = @_;

	return $node->safe_psql('postgres',
		"SELECT $columns FROM clocksweep_batch_status");
}

# Select from a process's row of clocksweep_batch_backends.
sub backend
{
	my ($node, $pid, $columns) = @_;

	return $node->safe_psql('postgres',
		"SELECT $columns FROM clocksweep_batch_backends WHERE pid = $pid");
}

# Wait until a query returns true, or else the given output.
sub wait_for
{
	my ($node, $query, $expected) = @_;

	$expected //= 't';
	$node->poll_query_until('postgres', $query, $expected)
	  or die "timed out waiting for \"$expected\" from: $query";
	return;
}

# Change a setting for the whole server, and wait until new sessions have it.
# The value must be spelt as SHOW spells it.
sub set_and_reload
{
	my ($node, $name, $value) = @_;

	$node->safe_psql('postgres',
		"ALTER SYSTEM SET $name = '$value'; SELECT pg_reload_conf()");
	wait_for($node, "SHOW $name", $value);
	return;
}

# Wait until all other client sessions are gone.
sub wait_until_alone
{
	my ($node) = @_;

	wait_for(
		$node, q{
SELECT count(*) = 0 FROM pg_stat_activity
WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
});
	return;
}

# Test that no tick was lost or repeated.  Nothing else may be allocating.
sub ticks_add_up
{
	my ($node, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	my ($claimed, $accounted) = split /\|/,
	  status($node, "$HAND, ticks + held_buffers + abandoned_buffers");
	return ok($claimed > 0 && $claimed eq $accounted, "ticks add up $name")
	  || diag("the hand is at $claimed, but $accounted are accounted for");
}

# Start pgbench with a script's text and further options.  Returns its
# IPC::Run harness and a reference to its output.
sub start_pgbench
{
	my ($node, $script, @options) = @_;
	my $file = PostgreSQL::Test::Utils::tempdir . '/script.sql';
	my $output = '';

	local $ENV{PGAPPNAME} = 'pgbench';
	append_to_file($file, $script);
	my $harness = IPC::Run::start(
		[
			$node->installed_command('pgbench'),
			'--no-vacuum', "--file=$file", @options,
			$node->connstr('postgres')
		],
		'<', \undef, '>&', \$output);
	return ($harness, \$output);
}

# The same, but wait for it to succeed, and return its output.
sub run_pgbench
{
	my (@arguments) = @_;
	my ($harness, $output) = start_pgbench(@arguments);

	$harness->finish or die "pgbench failed: $$output";
	return $$output;
}

# Terminate the backends of a pgbench that was started, and wait for it.
sub terminate_pgbench
{
	my ($node, $harness) = @_;

	$node->safe_psql(
		'postgres', q{
SELECT pg_terminate_backend(pid, 100000) FROM pg_stat_activity
WHERE application_name = 'pgbench'});
	$harness->finish;
	return;
}

# Lines of a pgbench script that draw the session's settings, with a batch_size
# in the given range.
sub random_settings
{
	my ($least, $most) = @_;

	return qq{
\\set size random($least, $most)
\\set flag random(0, 3)
SET clocksweep_batch.batch_size = :size;
SELECT set_config('clocksweep_batch.adaptive', (:flag % 2)::text, false);
SELECT set_config('clocksweep_batch.abandon_at_xact_end', (:flag / 2)::text, false);
};
}

1;
