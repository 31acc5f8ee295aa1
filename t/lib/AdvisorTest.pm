# Helpers for the tests of the advisor.
package AdvisorTest;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use SweepTest;

our @EXPORT = qw(start_advised_node worker_pid advice read_pages);

# As start_node(), with the advisor running and a large table "pages".
sub start_advised_node
{
	my ($name, %options) = @_;
	my $node = start_node(
		$name, %options,
		conf => q{
shared_buffers = 2000
max_connections = 8
max_worker_processes = 1
max_logical_replication_workers = 0
clocksweep_batch.advisor = on
restart_after_crash = on
client_min_messages = warning
} . ($options{conf} // ''));

	sparse_table($node, 110_000);

	# However busy the machine, never get far ahead of the worker.
	$node->safe_psql(
		'postgres', q{
CREATE FUNCTION read_pages(pages int[], OUT misses int) LANGUAGE plpgsql AS $$
DECLARE
	step int := buffers / 6 FROM clocksweep_batch_clock;
	seen bigint := max(sampled_misses) FROM clocksweep_batch_advice;
	unseen int := 0;
BEGIN
	misses := 0;
	FOR i IN 1 .. cardinality(pages) BY step LOOP
		unseen := unseen + cardinality(pages[i:i + step - 1])
			- probe_read('pages', pages[i:i + step - 1]);
		CONTINUE WHEN unseen < step;
		WHILE max(sampled_misses) = seen FROM clocksweep_batch_advice LOOP
			PERFORM pg_sleep(0.001);
		END LOOP;
		seen := max(sampled_misses) FROM clocksweep_batch_advice;
		misses := misses + unseen;
		unseen := 0;
	END LOOP;
	misses := misses + unseen;
END $$});

	# The freelist that start_node() emptied is to be as in real life.
	$node->restart;
	worker_pid($node);
	return $node;
}

# Wait until a worker runs, other than one that is given, and return it.
sub worker_pid
{
	my ($node, $old) = @_;
	my $query = q{
SELECT pid FROM pg_stat_activity
WHERE backend_type = 'clocksweep_batch advisor' AND wait_event = 'Extension'};

	wait_for($node, "SELECT count(*) = 1 FROM ($query) w WHERE pid <> " . ($old // 0));
	return $node->safe_psql('postgres', $query =~ s/ AND wait_event.*//r);
}

# An expression over clocksweep_batch_advice, for each factor in order.
sub advice
{
	my ($node, $expression) = @_;

	return split /\n/, $node->safe_psql('postgres',
		"SELECT $expression FROM clocksweep_batch_advice ORDER BY size_factor");
}

# Read so many pages, chosen by an expression of i.  Returns the misses.
sub read_pages
{
	my ($node, $count, $page) = @_;

	return $node->safe_psql(
		'postgres', qq{
SET work_mem = '64MB';
SELECT setseed(1.0 / $count) \\gset
SELECT read_pages(ARRAY(SELECT floor($page)::int FROM generate_series(0, $count - 1) i))});
}

1;
