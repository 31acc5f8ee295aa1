# A sweeper that meets a locked header waits, and goes by what the holder of
# the lock leaves there.  Otherwise it could evict a buffer that is being pinned.
use strict;
use warnings FATAL => 'all';

use SweepAudit;
use SweepTest;
use Test::More;

my $buffers = 5003;
my $node = start_audited_node(
	'main',
	conf => qq{
shared_buffers = $buffers
bgwriter_lru_maxpages = 0
clocksweep_batch.batch_size = 1
});
restart_warm($node);

# Move on to buffers that are empty, so that no one else wants their headers.
my ($holder, $sweeper) = map { $node->background_psql('postgres') } 1 .. 2;
my $pid = $sweeper->query_safe('SELECT pg_backend_pid() FROM probe_sweep(1000)');
my $sleeps =
  "substring(pg_read_file('/proc/$pid/status'), '\\nvoluntary_ctxt_switches:\\s*(\\d+)\\n')::int";

# Lock the header under the hand, and start a search that runs into it.
sub make_sweeper_wait_at
{
	my ($buffer) = @_;

	$holder->query_safe("SELECT lock_header($buffer)");
	$sweeper->query_until(qr/go\n/,
		"\\echo go\nSELECT (probe_victims(1))[1] AS victim \\gset\n");
	wait_for($node,
		"SELECT next_victim_buffer > $buffer FROM clocksweep_batch_status");

	# Only a wait for the lock sleeps again and again.
	my $before = $node->safe_psql('postgres', "SELECT $sleeps");
	wait_for($node, "SELECT $sleeps > $before + 3");
	return;
}

# The characters for headers are those of swap_headers().
for my $case (
	[ '0', '0', 0, 'an unused buffer is the victim' ],
	[ '3', '2', 1, 'a used one is aged' ],
	[ 'a', 'a', 1, 'a pinned one is left alone' ])
{
	my ($unlocked_as, $afterwards, $skipped, $name) = @$case;
	my $buffer = status($node, 'next_victim_buffer');

	make_sweeper_wait_at($buffer);
	$holder->query_safe("SELECT unlock_header($buffer, '$unlocked_as')");

	is( $sweeper->query_safe(
			"SELECT :victim - $buffer, substr(swap_headers(repeat('0', $buffers)), $buffer, 1)"
		),
		"$skipped|$afterwards",
		"once unlocked, $name");
}

# From 19 on, pins are dropped even under the lock.  The sweeper has read the
# header by then, and must neither go by that reading nor write it back.
for my $case (
	server_major() < 19 ? () : (
		[ 1, 0, '0|pins 0, usage 0', 'an unused buffer is the victim' ],
		[ 1, 3, '1|pins 0, usage 2', 'a used one is aged once' ],
		[ 2, 3, '1|pins 1, usage 3', 'one with a second pin keeps that, and its count' ]))
{
	my ($pins, $usage, $expected, $name) = @$case;
	my $buffer = status($node, 'next_victim_buffer');

	$holder->query_safe("SELECT set_header($buffer, $pins, $usage)");
	make_sweeper_wait_at($buffer);
	$node->safe_psql('postgres', "SELECT drop_pin($buffer)");
	$holder->query_safe("SELECT release_header($buffer)");

	is($sweeper->query_safe("SELECT :victim - $buffer, describe_header($buffer)"),
		$expected, "unpinned under the lock, $name");
	$holder->query_safe("SELECT drop_pin($buffer)") for 2 .. $pins;
}

$_->quit for $holder, $sweeper;
stop_and_audit($node, 'after the waits');

done_testing();
