# Probation saves a standby's queries as much, and goes on through replay and promotion.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use ProbationTest;
use ReplayTest;
use SweepTest;
use Test::More;

my $primary = start_advised_node('primary', init => [ allows_streaming => 1 ]);
my $standby = start_replaying_standby($primary, 2 * $POOL);

my $queries = steady($GAINS, 60_000, 20_000);
my $stock = measure($standby, $queries, %STOCK)->{misses};
cmp_ok(measure($standby, $queries, probation => 'on')->{misses}, '<', 0.8 * $stock, 'it saves a fifth');

my $updates = replaying(1500, "(2 * $POOL) ^ random() - 1") . reading(3000, $GAINS);
observe($standby, { warm_up => connect_to($primary), load => $updates x 2 });
ticks_add_up($standby, 'on a standby');

$standby->promote;
cmp_ok(observe($standby, $queries)->{misses}, '<', 0.8 * $stock, 'and after promotion');

done_testing();
