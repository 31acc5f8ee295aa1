# Without the library, with it switched off, and with batches of one and no
# bound, a patched server chooses the victims that a stock one does.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

# Some passes over a pool with random usage counts and a few pins, and one that
# is hot throughout.  The first sweep brings the hand to buffer 1 and uses up
# whatever was held.
sub victims
{
	my ($node) = @_;

	return (
		split /\n/,
		$node->safe_psql(
			'postgres', q{
CREATE FUNCTION pg_temp.victims(count int) RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE
	spare int[] := ARRAY(SELECT i FROM generate_series(1, 20011) i WHERE i % 97 <> 0);
	result int[];
BEGIN
	PERFORM probe_set_usage(0);
	FOR pass IN 1 .. 2 LOOP
		WHILE probe_victims(1) <> '{20011}' LOOP END LOOP;
	END LOOP;
	PERFORM probe_set_usage(-42), probe_pin_all(spare);
	result := probe_victims(count);
	PERFORM probe_set_usage(5);
	result := result || probe_victims(count);
	PERFORM probe_unpin_all();
	RETURN result;
END $$;
SELECT cardinality(pg_temp.victims(1));
SELECT cardinality(v), v[1:5], md5(v::text) FROM pg_temp.victims(30000) v;
}))[-1];
}

my $stock = start_node('stock', stock => 1, preload => '', conf => $QUIET);
my $expected = victims($stock);
like($expected, qr/^60000\|\{\d+(,\d+){4}\}\|/, 'stock has chosen');
$stock->stop;

my $node = start_node('patched', preload => '', conf => $QUIET);
is(victims($node), $expected, 'the same victims without the library');

restart_with($node, "shared_preload_libraries = 'clocksweep_batch'");
$node->safe_psql('postgres', 'SELECT probe_set_usage(0), probe_sweep(1000)');

set_and_reload($node, 'clocksweep_batch.batch_size', 1);
set_and_reload($node, 'clocksweep_batch.max_sweep_ticks', 0);
$node->safe_psql('postgres', 'SELECT clocksweep_batch_reset()');
is(victims($node), $expected, 'the same victims with batch_size = 1');
is(status($node, 'allocations > 60000, held_buffers + abandoned_buffers'),
	't|0', 'chosen by our sweep');

$node->restart;
is(victims($node), $expected, 'also where nobody has ever batched');

set_and_reload($node, 'clocksweep_batch.enabled', 'off');
$node->safe_psql('postgres', 'SELECT clocksweep_batch_reset()');
is(victims($node), $expected, 'the same victims with enabled = off');
is(status($node, 'allocations'), 0, "chosen by the server's");

done_testing();
