# Sessions that evict in bursts, and then wait, cost no hits.  t/full/hunt.pl
# tries many more cases.
use strict;
use warnings FATAL => 'all';

use HitRate;
use SweepTest;
use Test::More;

my $node = start_turns_node($PAGES);
my %queue = (
	buffers => 16384,
	sessions => 90,
	batch_size => 64,
	pattern => 'queue',
	distance => 7373);

my $stock = loses_no_hits($node, bursts(%queue, burst => 100, style => 'commit'));
loses_no_hits($node, bursts(%queue, burst => 200, style => 'open'), $stock);
cmp_ok(status($node, 'ticks / claims'), '>=', 32, 'and batches stay large');

loses_no_hits($node, random_bursts($_, 2003)) for 1 .. 4;

done_testing();
