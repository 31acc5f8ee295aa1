# When an owner and an adopter reach for the same range, exactly one gets it.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

plan skip_all => 'needs a server with injection points, from PostgreSQL 17 on'
  unless ($ENV{enable_injection_points} // '') eq 'yes';

my $node = start_node('main', conf => "$SMALL_POOL clocksweep_batch.adaptive = off");
$node->safe_psql('postgres', 'CREATE EXTENSION injection_points');

# Whoever is stopped at the point has seen the range, and loses it to the other.
for my $loser ('take-back', 'adopt')
{
	restart_warm($node);
	my ($owner, $adopter) = map { $node->background_psql('postgres') } 1 .. 2;
	my %turns = (
		'take-back' => [ $owner, 'SELECT probe_sweep(63)' ],
		'adopt' => [ $adopter, 'SELECT probe_sweep(3 * 5003)' ]);
	my ($stopped, $query) = @{ delete $turns{$loser} };
	my ($winner, $winning_query) = map { @$_ } values %turns;
	my $point = "clocksweep-$loser";

	# It is to leave this one remainder, and no other.
	$owner->query_safe('SELECT probe_sweep(1); SET clocksweep_batch.batch_size = 1');
	$stopped->query_safe(
		"SELECT injection_points_set_local(), injection_points_attach('$point', 'wait')");
	$stopped->query_until(qr/go\n/, "\\echo go\n$query \\gset\n");
	wait_for($node, "SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = '$point'");

	$winner->query_safe($winning_query);
	$node->safe_psql('postgres',
		"SELECT injection_points_detach('$point'), injection_points_wakeup('$point')");
	$stopped->query_safe('SELECT');

	is(backend($node, $adopter->query_safe('SELECT pg_backend_pid()'), 'adoptions'),
		$loser eq 'adopt' ? 0 : 1, "$loser comes too late");
	ticks_add_up($node, 'after that');
	$_->quit for $owner, $adopter;
}

done_testing();
