# The advisor's models, alone, against sixteen plain and separate clocks.
use strict;
use warnings FATAL => 'all';

use List::Util qw(min uniq);
use SweepAudit;
use SweepTest;
use Test::More;

my ($HIT, $MISSED, $DROPPED, $TRUNCATED) = 0 .. 3;
my $has_freelist = server_major() < 19;

# A page's entry and fingerprint in a table of the given size, as in policy.h.
sub fingerprint
{
	my ($page, $size) = @_;
	my ($fork, $block) = split /:/, $page;

	use integer;
	my $low32 = 0xFFFFFFFF;
	my $hash = ($fork << 32 | $block) * (0x9E3779B9 << 32 | 0x7F4A7C15);
	$hash = ($hash ^ ($hash >> 32 & $low32)) * (0xBB67AE85 << 32 | 0x84CAA73B);
	return (($hash >> 32 & $low32) * $size >> 32, $hash >> 24 & 0xFF);
}

# For each event, whether it is a miss in a pool of that size and policy.
sub misses
{
	my ($size, $probation, @events) = @_;
	my @buffers = map { { usage => 0, rest => 0 } } 1 .. $size;
	my @free = $has_freelist ? reverse @buffers : ();
	my @evicted = (0) x $size;
	my $hand = 0;
	my (%where, @misses);

	my $victim = sub {
		while (1)
		{
			my $buffer = $buffers[ $hand++ % $size ];

			if ($buffer->{rest} > 1) { $buffer->{rest}--; next }
			return $buffer if $buffer->{usage} == 0;

			if    (!$probation)     { $buffer->{usage}-- }
			elsif ($buffer->{rest}) { $buffer->{rest} = --$buffer->{usage} ? 15 : 0 }
			elsif (delete $buffer->{new})
			{
				my ($entry, $print) = fingerprint($buffer->{page}, $size);
				@$buffer{qw(usage rest)} = $evicted[$entry] == $print ? (1, 4) : (0, 0);
			}
			else { $buffer->{rest} = 4 }
		}
	};

	for (@events)
	{
		my ($kind, $fork, $block, $times) = @$_;
		my $page = "$fork:$block";

		push @misses, $kind <= $MISSED && !$where{$page};
		if ($kind == $DROPPED)
		{
			my $buffer = delete $where{$page} or next;

			@$buffer{qw(page usage)} = (undef, 0);
			push @free, $buffer if $has_freelist;
			$buffer->{rest} = 0 unless $has_freelist;
			next;
		}

		if ($misses[-1])
		{
			my $buffer = pop @free;

			if (!$buffer)
			{
				$buffer = $victim->();
				@$buffer{qw(new rest)} = (defined $buffer->{page}, 0);
				if (defined $buffer->{page})
				{
					my ($entry, $print) = fingerprint($buffer->{page}, $size);

					$evicted[$entry] = $print;
					delete $where{ $buffer->{page} };
				}
			}
			($buffer->{page}, $where{$page}) = ($page, $buffer);
		}
		$_ = min(5, $_ + $times) for $where{$page}{usage};
	}
	return @misses;
}

need_module('test_advisor');
my $node = new_node('main', either => 1, preload => '');
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION test_advisor');

sub run_models
{
	my ($size, @events) = @_;
	my $list = join ',', map { @$_ } @events;

	return split /,/, $node->safe_psql('postgres', "SELECT run_models($size, '{$list}')");
}

my @factors = (0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4);
srand 1;

for my $size (16, 101)
{
	my @events = map {
		[ pick($DROPPED, ($HIT, $MISSED) x 6), pick(1, 2), int rand pick(0.5, 4) * $size, pick(2, 5, (1) x 9) ]
	} 1 .. 4000;
	my @expected;

	for my $model (0 .. 15)
	{
		my @misses = misses(int($factors[ $model % 8 ] * $size), $model >= 8, @events);

		$expected[$_] += $misses[$_] << $model for 0 .. $#misses;
	}
	is_deeply([ run_models($size, @events) ], \@expected, "$size buffers: every miss is the clocks'");
	cmp_ok(scalar(uniq @expected), '>=', 100, 'and the pools differ');
}

# These 100 pages are more than the smallest pools hold, but fit in the largest.
my @pages = map { [ $MISSED, $_ % 2 + 1, int($_ / 2), 1 ] } 0 .. 99;
my @again = (run_models(50, @pages, [ $TRUNCATED, 1, 20, 0 ], @pages))[ 101 .. 200 ];
is( join(' ', map { "$pages[$_][1]:$pages[$_][2]" } grep { $again[$_] & 1 << 7 } 0 .. 99),
	join(' ', map { "1:$_" } 20 .. 49),
	'a truncation takes the tail of one fork, also pages that smaller pools had evicted');

done_testing();
