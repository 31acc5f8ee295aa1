# Eviction is as good as the server's own, and seldom writes the hand, even
# when transactions are so short that each misses at most once.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

# One row to a page, and a table of four pools
my $pages = 20_000;
my $node = start_node('main', conf => "$SMALL_POOL enable_seqscan = off");
$node->safe_psql(
	'postgres', qq{
CREATE UNLOGGED TABLE pages (id int, filler char(500)) WITH (fillfactor = 10);
INSERT INTO pages SELECT id, '' FROM generate_series(1, $pages) id;
VACUUM pages});
is( status($node, "clocksweep_batch_size(), pg_relation_size('pages') / 8192"),
	"64|$pages",
	'batching is in force');

# A transaction that reads so many pages, each chosen by a pgbench expression
sub read_pages
{
	my ($count, $expression) = @_;

	return join('', map { "\\set p$_ $expression\n" } 1 .. $count)
	  . 'SELECT count(*) FROM pages WHERE ctid IN ('
	  . join(', ', map { "format('(%s,1)', :p$_ :: int)::tid" } 1 .. $count)
	  . ");\n";
}

# Each warms the pool with its first script, and is measured on its last.
# Reading several pages at a time gives more samples.
my $uniform = read_pages(12, 'random(0, 7000)');
my %workloads = (
	uniform => { clients => 4, transactions => 2000, scripts => [$uniform] },
	skewed => {
		clients => 4,
		transactions => 2000,
		scripts => [ read_pages(12, "random_zipfian(0, $pages - 1, 1.05)") ]
	},
	moved => {
		clients => 4,
		transactions => 8000,
		scripts => [ map { read_pages(1, "$_ + random(0, 4400)") } 0, 10_000 ]
	},
	mixed => {
		clients => 12,
		transactions => 4000,
		scripts => [
				"\\if :client_id < 2 or random(1, 500) = 1\n$uniform"
			  . "\\else\n\\sleep 100 us\n\\endif\n"
		]
	});

sub hit_rate
{
	my ($workload, $enabled, $seed) = @_;
	my @scripts = @{ $workload->{scripts} };
	my @options = (
		'--protocol=prepared',
		"--client=$workload->{clients}",
		"--transactions=$workload->{transactions}");

	set_and_reload($node, 'clocksweep_batch.enabled', $enabled);
	$node->restart;
	$node->safe_psql('postgres', 'SELECT probe_set_usage(0)');
	run_pgbench($node, $scripts[0], @options, "--random-seed=1$seed",
		'--transactions=' . $workload->{transactions} / 2);
	wait_until_alone($node);
	$node->safe_psql('postgres',
		'SELECT pg_stat_reset(), clocksweep_batch_reset()');
	run_pgbench($node, $scripts[-1], @options, "--random-seed=2$seed");
	wait_until_alone($node);

	return $node->safe_psql(
		'postgres', q{
SELECT round(100.0 * heap_blks_hit / (heap_blks_hit + heap_blks_read), 2)
FROM pg_statio_user_tables WHERE relname = 'pages'});
}

for my $name (sort keys %workloads)
{
	my ($stock, $ours) = (0, 0);

	# How clients interleave moves one round's gap by about 0.2 points.  Unless
	# it is well inside the limit, judge the mean of more rounds.
	for my $round (1 .. 5)
	{
		$stock += (hit_rate($workloads{$name}, 'off', $round) - $stock) / $round;
		$ours += (hit_rate($workloads{$name}, 'on', $round) - $ours) / $round;
		last if $ours >= $stock - 0.25;
	}
	my $per_claim = status($node, 'round(ticks::numeric / claims, 1)');

	note "$name: $stock% stock, $ours% batched, $per_claim ticks per claim";
	cmp_ok($stock, '<', 95, "$name: the workload evicts");
	cmp_ok($ours, '>=', $stock - 0.5, "$name: hit rate is as good");
	cmp_ok($per_claim, '>=', 32, "$name: claims are large");
}

done_testing();
