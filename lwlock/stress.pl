# One LWLock keeps its holders apart and wakes its waiters, however it is used.
# scripts/test-lwlock runs this on a server with the optional LWLock patch.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $node = new_node('main', either => 1, preload => '', conf => 'max_connections = 70');
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION lwlock_stress');

# Run a query once in each of so many backends, and return lwlock_totals().
sub contend
{
	my ($backends, $query) = @_;
	my ($pgbench, $output) =
	  start_pgbench($node, $query, "--client=$backends", '--transactions=1');

	# Whoever misses a wake-up sleeps for ever, and cannot be cancelled.
	$pgbench->pump_nb;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;
	while ($pgbench->pumpable)
	{
		if (time > $deadline)
		{
			diag $node->safe_psql('postgres',
				'SELECT wait_event_type, count(*) FROM pg_stat_activity GROUP BY 1'
			);
			die "$backends backends are stuck in $query";
		}
		sleep 1;
		$pgbench->pump_nb;
	}
	$pgbench->finish or die "pgbench failed: $$output";

	my %totals = split /[|\n]/,
	  $node->safe_psql('postgres',
		'SELECT * FROM json_each(to_json(lwlock_totals()))');
	note "$backends x $query: ", explain \%totals;
	is($totals{counter}, $totals{increments},
		"no increment is lost by $backends x $query");
	is($totals{overlaps_seen}, 0, 'and no holder sees another write');
	return %totals;
}

my %totals = contend(64, 'SELECT lwlock_loop(100000, 0, 100)');
is($totals{counter}, 64 * 100000, 'the counter has every increment');

contend(64, 'SELECT lwlock_loop(100000, 80, 100)');

# With few backends a race is seldom covered up by a third party.
for my $run ([ 64, 3000 ], [ 4, 30000 ], [ 2, 100000 ])
{
	my ($backends, $rounds) = @$run;

	%totals = contend($backends, "SELECT lwlock_rounds($backends, $rounds)");
	cmp_ok($totals{$_}, '>', 0, "there were $_")
	  for qw(exclusive_sleeps shared_sleeps waits_until_free updates_seen);
}

done_testing();
