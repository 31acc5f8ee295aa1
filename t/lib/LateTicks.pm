# Workloads for HitRate.pm that leave ticks waiting, and suffer if those are
# walked late.
package LateTicks;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use HitRate;
use SweepAudit;
use SweepTest;
use Test::More;

our @EXPORT = qw(bursts random_bursts loses_no_hits $PAGES);

our $PAGES = 50_000;

# The page of reference i.  d is how far apart the uses of a page are.
my %patterns = (
	queue => sub { my ($i, $d) = @_; int($i / 2) - $i % 2 * $d },
	triple => sub { my ($i, $d) = @_; int($i / 3) - $i % 3 * int($d / 2) },
	window => sub { my ($i, $d) = @_; int($i / 4 + rand(1.5 * $d)) },
	uniform => sub { my ($i, $d) = @_; int rand(4 * $d) },
	zipf => sub { int $PAGES**rand() });

# How a session's turns begin and end
my %styles = (
	commit => 'RESET ALL',
	open => 'BEGIN',
	keep => 'SET clocksweep_batch.abandon_at_xact_end = off',
	fixed => 'SET clocksweep_batch.adaptive = off; BEGIN');

# Sessions take turns at reading a burst of pages each.  With "irregular", both
# the order and the length are random.
sub bursts
{
	my (%case) = @_;
	my ($i, $turn) = (0, 0);
	my %workload = (
		name => join(', ', map { "$_ $case{$_}" } sort keys %case),
		sessions => $case{sessions},
		setup => $styles{ $case{style} },
		conf => qq{
shared_buffers = $case{buffers}
max_connections = @{[ $case{sessions} + 5 ]}
clocksweep_batch.batch_size = $case{batch_size}
});

	for my $part ([ warm_up => 3 ], [ turns => 8 ])
	{
		while ($i < $part->[1] * $case{buffers})
		{
			my $length = $case{irregular} ? 1 + rand 2 * $case{burst} : $case{burst};

			push @{ $workload{ $part->[0] } },
			  [
				$case{irregular} ? int rand $case{sessions} : $turn++ % $case{sessions},
				map { $patterns{ $case{pattern} }->($i++, $case{distance}) % $PAGES }
				  1 .. $length
			  ];
		}
	}
	return \%workload;
}

# The same for a case that is drawn by a seed, on a pool of one of these sizes.
sub random_bursts
{
	my ($seed, @pools) = @_;

	seed_case($seed);
	my $buffers = pick(@pools);

	return bursts(
		buffers => $buffers,
		sessions => pick(grep { $_ * 50 < $buffers } 2, 4, 12, 30, 90, 300),
		batch_size => pick(8, 32, 64, 64, 256, 1024),
		burst => int 5 * 400**rand(),
		irregular => pick(0, 1),
		style => pick(sort keys %styles),
		pattern => pick(qw(queue queue triple), sort keys %patterns),
		distance => int $buffers * (0.1 + rand 0.6));
}

# Test a workload against the server's own hit rate, which is returned, and
# need not be measured again for the same pages.
sub loses_no_hits
{
	my ($node, $workload, $stock) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$stock //= hit_rate($node, $workload, 'off');
	my $loss = $stock - hit_rate($node, $workload, 'on');

	cmp_ok($loss, '<=', 0.5, sprintf '%.3f points of %.1f lost with %s',
		$loss, $stock, $workload->{name});
	return $stock;
}

1;
