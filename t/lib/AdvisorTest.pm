# Clusters with the advisor, and loads that keep in step with its worker.
#
# Never time a load.  These wake the worker after every few pages, and wait for
# its round.  It counts no misses in its first round after a reset, so wait for
# that one too.  ForecastTest.pm repeats a load after restarts, to learn the truth.
package AdvisorTest;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use SweepTest;

our @EXPORT = qw(
  start_advised_node start_standby fill_database worker_pid read_pages
  reading unwatched $POOL $PAUSE $RESUME $SETTLE $SINCE_RESET
);

our $POOL = 2000;
my $PAGES = 110_000;

# These do nothing where there is no worker.
our $PAUSE = "SELECT pause_worker(worker()) \\gset\n";
our $RESUME = "SELECT resume_worker(worker()), next_round() \\gset\n";

# Have the worker see all that the session has done.
our $SETTLE = q{
SELECT pg_stat_force_next_flush() \gset
SELECT await_statistics(worker()) \gset
};

# An argument of the report.  It asks for the default period by its length, which
# may then be under 30 s, and stops short of the interval before the reset.
our $SINCE_RESET = q{period => 0.95 * (clock_timestamp() - (SELECT min(since) FROM clocksweep_batch_forecast))};

# The functions that loads use.  With probation the hand passes about 20 times
# for a pool of misses, and the worker needs a round in each pass.
my $IN_STEP = q{
CREATE FUNCTION worker() RETURNS int LANGUAGE sql
RETURN (SELECT pid FROM pg_stat_activity WHERE backend_type = 'clocksweep_batch advisor');

CREATE FUNCTION next_round() RETURNS void LANGUAGE sql RETURN await_round(worker());

CREATE FUNCTION wait_for_worker() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	LOOP
		PERFORM pg_sleep(0.001), pg_stat_clear_snapshot();
		EXIT WHEN (count(*) > 0) = current_setting('clocksweep_batch.advisor')::bool
			FROM clocksweep_batch_forecast;
	END LOOP;
END $$;

CREATE FUNCTION step() RETURNS int LANGUAGE sql
RETURN 1 + pg_size_bytes(current_setting('shared_buffers')) / 8192 / 40;

CREATE FUNCTION read_pages(pages int[], relation text = 'pages', OUT misses int)
LANGUAGE plpgsql AS $$
DECLARE
	worker int := worker();
	step int := step();
BEGIN
	misses := cardinality(pages);
	FOR i IN 1 .. cardinality(pages) BY step LOOP
		misses := misses - probe_read(relation::regclass, pages[i:i + step - 1]);
		PERFORM await_round(worker);
	END LOOP;
END $$;

-- Add so many pages to a table that is like "log".
CREATE UNLOGGED TABLE log (pad text) WITH (fillfactor = 10);
CREATE FUNCTION add_pages(relation regclass, pages int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	worker int := worker();
	step int := step();
BEGIN
	FOR i IN 0 .. pages - 1 BY step LOOP
		EXECUTE format('INSERT INTO %s SELECT repeat(''x'', 500) FROM generate_series(1, %s)',
		               relation, least(step, pages - i));
		PERFORM await_round(worker);
	END LOOP;
END $$;
};

# As start_node(), with the advisor running and a large table "pages".
#
#   tables => { NAME => PAGES, ... }   further tables of empty pages
sub start_advised_node
{
	my ($name, %options) = @_;
	my $node = start_node(
		$name, %options,
		conf => qq{
shared_buffers = $POOL
max_connections = 8
max_worker_processes = 1
max_logical_replication_workers = 0
max_parallel_workers_per_gather = 0
clocksweep_batch.advisor = on
restart_after_crash = on
client_min_messages = warning
checkpoint_timeout = 1d
work_mem = 64MB
jit = off
} . ($options{conf} // ''));

	sparse_table($node, $options{tables}{$_}, $_) for sort keys %{ $options{tables} // {} };
	sparse_table($node, $PAGES);
	$node->safe_psql('postgres', $IN_STEP);

	# The pool that start_node() has meddled with is to be as in real life.
	$node->restart;
	worker_pid($node);
	return $node;
}

# A running standby of such a node, which must allow streaming.
sub start_standby
{
	my ($primary) = @_;
	my $standby = PostgreSQL::Test::Cluster->new('standby');
	my $file = $primary->safe_psql('postgres', "SELECT pg_relation_filepath('pages')");

	# A checkpoint must not remove WAL that the standby has yet to fetch.
	set_and_reload($primary, 'wal_keep_size', '1GB');

	# The table's empty pages need not be copied.
	truncate $primary->data_dir . "/$file", 0 or die "could not truncate: $!";
	$primary->backup('backup');
	$standby->init_from_backup($primary, 'backup', has_streaming => 1);
	for my $node ($primary, $standby)
	{
		truncate $node->data_dir . "/$file", 8192 * $PAGES or die "could not extend: $!";
	}
	$standby->start;
	worker_pid($standby);
	return $standby;
}

# Create a database, and fill the pool with pages that it has read.
sub fill_database
{
	my ($node, $name) = @_;

	$node->safe_psql('postgres', "CREATE DATABASE $name");
	$node->safe_psql($name,
		"CREATE EXTENSION test_sweep; $IN_STEP SELECT add_pages('log', 2 * $POOL);"
		  . reading(2 * $POOL, 'i', 'log')
		  . $SETTLE);
	return;
}

# Wait until a worker runs, other than one that is given, and return it.
sub worker_pid
{
	my ($node, $old) = @_;

	wait_for(
		$node, qq{
SELECT count(*) = 1 FROM pg_stat_activity
WHERE pid = worker() AND wait_event_type = 'Extension' AND pid <> @{[ $old // 0 ]}});
	return $node->safe_psql('postgres', 'SELECT worker()');
}

sub page_array
{
	my ($count, $page) = @_;

	return "ARRAY(SELECT floor($page)::int FROM generate_series(0, $count - 1) i)";
}

# reading(COUNT, PAGE[, TABLE]): SQL that reads so many pages, each chosen by an
# expression of i, and prints the misses.
sub reading
{
	my ($count, $page, $table) = @_;

	return sprintf "SELECT read_pages(%s, '%s');\n", page_array($count, $page), $table // 'pages';
}

# SQL that reads such pages without waiting for the worker.
sub unwatched
{
	my ($count, $page) = @_;

	return sprintf "SELECT probe_read('pages', %s) \\gset\n", page_array($count, $page);
}

# Read such pages now, in step with the worker.  Returns the misses.
sub read_pages
{
	my ($node, $count, $page) = @_;

	return $node->safe_psql('postgres',
		"SELECT setseed(1.0 / $count) \\gset\n" . reading($count, $page));
}

1;
