# A header changes between our reading it and our writing it, from 19 on even
# under the header's lock.  No pin and no usage count may be lost.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

plan skip_all => 'needs a server with injection points, from PostgreSQL 17 on'
  unless ($ENV{enable_injection_points} // '') eq 'yes';

my $node = start_node('main',
	conf => "shared_buffers = 5003\nclocksweep_batch.batch_size = 1\n$QUIET");
$node->safe_psql('postgres', 'CREATE EXTENSION injection_points');
restart_warm($node);

my ($other, $sweeper) = map { $node->background_psql('postgres') } 1 .. 2;

sub stop_at
{
	my ($point) = @_;

	$other->query_safe("SELECT injection_points_attach('clocksweep-$point', 'wait')");
	return;
}

# Once a process is stopped at the point, give the buffer two more pins and a
# usage count, and take one pin away again.  Then let the process go on.
sub interfere
{
	my ($point, $buffer, $usage) = @_;
	my $unpin =
	  server_major() < 19
	  ? "set_header($buffer, -1, $usage)"
	  : "lock_header($buffer), drop_pin($buffer), release_header($buffer)";

	wait_for($node,
		"SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'clocksweep-$point'");
	$other->query_safe(
		qq{
SELECT set_header($buffer, 2, $usage), $unpin,
       injection_points_detach('clocksweep-$point'), injection_points_wakeup('clocksweep-$point')});
	return;
}

# Move on to buffers that are empty, so that no one else wants their headers.
$sweeper->query_safe('SELECT probe_sweep(2000)');

for my $case ([ 'set-usage', 3, 'age' ], [ 'take', 0, 'take' ])
{
	my ($point, $usage, $verb) = @$case;
	my $buffer = status($node, 'next_victim_buffer');

	$other->query_safe("SELECT set_header($buffer, 0, $usage)");
	stop_at($point);
	$sweeper->query_until(qr/go\n/,
		"\\echo go\nSELECT (probe_victims(1))[1] AS victim \\gset\n");
	interfere($point, $buffer, $usage + 1);

	is( $sweeper->query_safe("SELECT :victim - $buffer, describe_header($buffer)"),
		'1|pins 1, usage ' . ($usage + 1),
		"a buffer that is pinned as the sweep is about to $verb it is left alone");
	$other->query_safe("SELECT set_header($buffer, -1, 0)");
}

$_->quit for $other, $sweeper;

done_testing();
