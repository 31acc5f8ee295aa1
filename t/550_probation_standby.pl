# Probation saves a standby's queries as much, and replay does not make auto flap.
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
cmp_ok(measure($standby, $queries, probation => $_)->{misses}, '<', 0.8 * $stock, "$_ saves a fifth")
  for qw(on auto);

my $updates = replaying(1500, "(2 * $POOL) ^ random() - 1") . reading(3000, $GAINS);
my $result = observe($standby, { warm_up => connect_to($primary), load => $updates x 8 });
cmp_ok($result->{probation}{switches}, '<=', 4, 'queries beside replay are a steady load');
ticks_add_up($standby, 'on a standby');

$standby->promote;
read_pages($standby, 20_000, $GAINS);
is(probation($standby, 'in_use, reason_code'), 't|pays', 'auto goes on after promotion');

done_testing();
