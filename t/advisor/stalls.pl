# A search of over 100,000 ticks is counted as a stall, under either sweep, and
# an ordinary load has none.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use SweepTest;
use Test::More;

my $buffers = 32_768;
my $uniform = 'random() * 100000';
my $cold_page = 100_000;

sub stalls
{
	my ($node, $columns) = @_;

	return $node->safe_psql('postgres', "SELECT $columns FROM clocksweep_batch_stalls");
}

# Make the whole pool hot, and read one page, which takes four passes and a
# tick if nothing bounds the search.  Returns what the views then say.
sub hot_spell
{
	my ($node, $bound) = @_;
	$cold_page++;

	return $node->safe_psql(
		'postgres', qq{
SET clocksweep_batch.max_sweep_ticks = $bound;
PREPARE ask(timestamptz) AS
	SELECT stalls, last_stall BETWEEN \$1 AND clock_timestamp() AS dated, longest_ms > 0 AS timed,
	       longest_sweep > 100000 AS long
	FROM clocksweep_batch_stalls, clocksweep_batch_clock;
EXECUTE ask(now()) \\gset
SELECT now() AS began, probe_read('pages', '{0}'), next_round(), probe_set_usage(4), next_round(),
       probe_read('pages', '{$cold_page}'), next_round() \\gset
EXECUTE ask(:'began')});
}

my $stock = start_advised_node(
	'stock',
	stock => 1,
	conf => "clocksweep_batch.enabled = off\nshared_buffers = $buffers");

read_pages($stock, 2 * $buffers, $uniform);
is(stalls($stock, 'stalls, last_stall, since < now()'), '0||t', 'a uniform load has no stall');

# The first search in a pool that has just filled does take a whole pass.
$stock->safe_psql('postgres', 'SELECT clocksweep_batch_reset_counters();' . $PAUSE . unwatched(4 * $buffers, $uniform) . $RESUME);
is(stalls($stock, 'stalls'), 0, 'even if the hand went round and round unseen');
cmp_ok($stock->safe_psql('postgres', 'SELECT longest_sweep FROM clocksweep_batch_clock'),
	'<', 1000, 'nor any long search');

is(hot_spell($stock, 0), '1|t|t|t', "the server's own sweep stalls in a hot pool");
is(hot_spell($stock, 0), '2|t|t|t', 'and each stall counts');

$stock->safe_psql('postgres', 'SELECT clocksweep_batch_reset_advice(), next_round()');
is(stalls($stock, 'stalls'), 2, 'a reset of the advice keeps them');
$stock->safe_psql('postgres', 'SELECT clocksweep_batch_reset_counters(), next_round()');
is(stalls($stock, 'stalls, last_stall'), '0|', 'and one of the counters does not');

# The next miss ages the whole pool, once.
my $longest = 'SELECT longest_sweep FROM clocksweep_batch_clock';
read_pages($stock, 3 * $buffers, $uniform);
$stock->safe_psql('postgres', 'SELECT clocksweep_batch_reset()');
read_pages($stock, $buffers, $uniform);
cmp_ok($stock->safe_psql('postgres', $longest), '<', 1024, 'searches are short under uniform load');
$stock->safe_psql('postgres', "SELECT probe_set_usage(1), probe_read('pages', '{109999}')");
ok($stock->poll_query_until('postgres', "SELECT ($longest) BETWEEN $buffers / 2 AND $buffers * 1.05"),
	'and a longer one is seen');

my $nothing = 'num_nulls(stalls, last_stall, since, longest_ms)';
set_and_reload($stock, 'clocksweep_batch.advisor', 'off');
$stock->safe_psql('postgres', 'SELECT next_round()');
is(stalls($stock, $nothing), 4, 'without the advisor, nothing measures that sweep');
$stock->stop;

my $node = start_advised_node('patched',
	conf => "shared_buffers = $buffers");

# Let the worker find the server's victims while it catches up with our hand.
read_pages($node, 2 * $buffers, $uniform);
$node->safe_psql('postgres', $PAUSE . unwatched(20_000, 'i'));
set_and_reload($node, 'clocksweep_batch.enabled', 'off');
$node->safe_psql('postgres', 'SELECT probe_set_usage(0);' . unwatched(10_000, '100000 + i') . $RESUME);
read_pages($node, 13_000, $uniform);
cmp_ok($node->safe_psql('postgres', $longest), '<', 1024, 'a switch of sweeps invents no long search');
set_and_reload($node, 'clocksweep_batch.enabled', 'on');
restart_with($node, 'clocksweep_batch.advisor = off');

$node->safe_psql('postgres', unwatched(2 * $buffers, $uniform));
is(stalls($node, 'stalls, last_stall, since < now()'), '0||t', 'our sweep needs no advisor');
is(hot_spell($node, 'DEFAULT'), '0||t|f', 'its bound prevents the stall');
is(hot_spell($node, 0), '1|t|t|t', 'which it counts if there is no bound');
$node->safe_psql('postgres', 'SELECT clocksweep_batch_reset_counters()');
is(stalls($node, 'stalls, last_stall'), '0|', 'until a reset');

set_and_reload($node, 'clocksweep_batch.enabled', 'off');
is(stalls($node, $nothing), 4, 'the view is about the sweep that is in use');

done_testing();
