# On a standby the forecast is as good for queries, and does not take the pages
# that replay restores for reads.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use ReplayTest;
use SweepTest;
use Test::More;

my $pages = 3000;
my $primary = start_advised_node('primary', either => 1, init => [ allows_streaming => 1 ]);
my $standby = start_replaying_standby($primary, $pages);

my $result = observe($standby, steady('random() * 10000', 25_000, 20_000));
near(row_of($result, $_)->{reads}, 20_000 * (1 - $_ / 5), 3, "queries, at $_") for 0.5, 1, 2;
near(row_of($result, 1)->{observed_reads}, $result->{reads}, 1, 'observed_reads');
is(caveats($result), 'none', 'there is no caveat');

# After a checkpoint, the first update of each page logs all of it.
my $updates = on_primary('CHECKPOINT') . replaying($pages, 'i');
$result = observe($standby, { warm_up => connect_to($primary) . $updates, load => $updates x 3 });
cmp_ok($result->{reads}, '<', $pages / 4, 'replay of whole pages reads next to nothing');
right_or_says($result, { map { $_ => $result->{reads} } 1, 2 }, 'replay|too_few_samples', 'replay');

# A pool that holds the table sees only hits, which a smaller one would not read.
my $replay = { warm_up => connect_to($primary) . $updates, load => $updates x 2, buffers => 2 * $POOL };
right_or_says(measure($standby, $replay), true_reads($standby, $replay, 0.5), 'replay', 'replay of resident pages');

done_testing();
