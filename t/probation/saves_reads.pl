# Probation saves reads, as many as the forecast said, and the advisor's figures
# keep their meaning while it is in use.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use ProbationTest;
use SweepTest;
use Test::More;

my $node = start_advised_node('main');
my $load = steady($GAINS, 50_000, 40_000);

my $off = measure($node, $load, enabled => 'off');
my $on = measure($node, $load, probation => 'on');

sub saves
{
	my ($result, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $saved = 100 * (1 - $result->{reads} / $off->{reads});

	return cmp_ok($saved, '>=', 20, sprintf '%s saves %.1f%% of the reads', $name, $saved);
}

sub agrees
{
	my ($figure, $truth, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return cmp_ok(error_of($figure, $truth, $off->{reads}), '<=', 3, "$name: $figure for $truth");
}

saves($on, 'on');
cmp_ok($on->{probation}{proven_buffers}, '>', $POOL / 2, 'by keeping proven pages');
is($off->{probation}{proven_buffers} // 0, 0, 'of which there are none without it');
saves(measure($node, $load, probation => 'on', advisor => 'off', batch_size => 1),
	'on, with neither batches nor advisor,');

agrees(row_of($off, 1)->{reads_with_probation}, $on->{reads}, 'the forecast said so');
agrees(row_of($on, 1)->{reads}, $off->{reads}, "in use, reads still means the server's policy");
agrees(row_of($on, 1)->{reads_with_probation}, $on->{reads}, 'and reads_with_probation what happens');
is(caveats($on), 'none', 'with no caveat');

my %with = map { $_ => measure($node, $load, probation => 'on', advisor => 'off', factor => $_)->{reads} } 0.5, 2;
agrees(row_of($off, $_)->{reads_with_probation}, $with{$_}, "the forecast with probation at $_") for 0.5, 2;
agrees(row_of($on, 2)->{reads_with_probation}, $with{2}, 'also while it is in use');

saves(measure($node, $load, probation => 'auto', batch_size => 0), 'auto, which is the same,');
is(status($node, "batch_size_reason ~ 'probation' AND clocksweep_batch_size() > 32"), 't', 'its automatic batches are larger');
cmp_ok(status($node, 'ticks / claims'), '>=', 30, 'and are used');

cmp_ok(
	$node->safe_psql(
		'postgres', "SELECT sum(size) FROM pg_shmem_allocations WHERE name ~ '^clocksweep_batch (probation|marks)'"),
	'<=', 5 * $POOL + 50_000, 'it takes five bytes for each buffer, and a fixed table');

done_testing();
