# Loads on which probation gains or could lose, and a limit for the loss.
package ProbationTest;

use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use Exporter 'import';
use ForecastTest;
use List::Util qw(sum);
use SweepTest;
use Test::More;

our @EXPORT = qw(probation page_of changing reads_no_more nothing_rests @PATTERNS $GAINS);

# The page of request i.  d is about how many pages are in use at a time.
my %patterns = (
	'index' => 'CASE i % 2 WHEN 0 THEN random() * d ELSE d + random() * 6 * d END',
	zipf => '(20 * d) ^ random()',
	uniform => 'random() * 4 * d',
	loop => 'i % (3 * d / 2)',
	queue => 'i / 2 + (1 - i % 2) * d / 2',
	window => 'i / 4 + random() * d',
	jumps => 'i / (5 * d) * d + random() * d');

our @PATTERNS = sort keys %patterns;

# page_of(PATTERN, D): an expression for reading().
sub page_of
{
	my ($pattern, $distance) = @_;

	return $patterns{$pattern} =~ s/\bd\b/int $distance/ger;
}

# Look-ups through an index, in the proportions of pgbench's at scale 50 in 128 MB
our $GAINS = page_of('index', 0.83 * $POOL);

# Select from clocksweep_batch_probation.
sub probation
{
	my ($node, $columns) = @_;

	return $node->safe_psql('postgres', "SELECT $columns FROM clocksweep_batch_probation");
}

# A scenario of loads that follow each other, each [ REQUESTS, PAGE ], and each
# on pages of its own.
sub changing
{
	my (@loads) = @_;
	my $share = int 100_000 / @loads;

	return {
		requests => sum(map { $_->[0] } @loads),
		changes => $#loads,
		load => join '',
		map { reading($loads[$_][0], "$_ * $share + floor($loads[$_][1])::int % $share") } 0 .. $#loads
	};
}

# Test that probation loses little in such a scenario.  Returns the results with probation
# and with the server's own sweep.
sub reads_no_more
{
	my ($node, $scenario, $name, %settings) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	my $stock = measure($node, $scenario, %STOCK);
	my $ours = measure($node, $scenario, probation => 'on', advisor => 'off', %settings);
	my $allowed = 0.005 * $scenario->{requests} + $scenario->{changes} * ($scenario->{buffers} // $POOL) / 2;

	cmp_ok($ours->{reads} - $stock->{reads}, '<=', $allowed,
		sprintf '%+d reads to the %d of stock, of %d allowed: %s',
		$ours->{reads} - $stock->{reads}, $stock->{reads}, $allowed, $name);
	return ($ours, $stock);
}

# Test that no buffer rests: with every usage count at 0, each tick finds a victim.
sub nothing_rests
{
	my ($node, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(
		$node->safe_psql(
			'postgres', q{
SET clocksweep_batch.batch_size = 1;
PREPARE pass AS
	SELECT probe_set_usage(0), s.ticks AS before, probe_sweep(buffers), (clocksweep_batch_status()).ticks AS after, buffers
	FROM clocksweep_batch_status s;
EXECUTE pass \gset
SELECT :after - :before - :buffers}),
		0,
		"no buffer rests $name");
}

1;
