# The advisor's watcher, alone, on descriptors that are staged for it.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

need_module('test_advisor');
my $node = new_node('main', either => 1, preload => '');
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION test_advisor');

# Buffer N holds block N of relation 1, at the given count.  Each step is a list
# of calls to make before a round.  Returns the last query's result.
sub staged
{
	my ($buffers, $usage, $steps, $query) = @_;

	return $node->safe_psql(
		'postgres', qq{
SELECT stage_pool($buffers) \\gset
SELECT count(stage_page(i, 1, i, $usage)) FROM generate_series(0, $buffers - 1) i \\gset
} . join('', map { "SELECT next_round() \\gset\nSELECT $_ \\g /dev/null\n" } @$steps)
		  . "SELECT $query");
}

# Test the events of all rounds but the first, which are separated by "|".
sub reports
{
	my ($name, $usage, $steps, $expected) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(
		join('|',
			map { staged(64, $usage, [ @$steps[ 0 .. $_ ] ], "next_round()->>'events'") } 0 .. $#$steps),
		$expected, $name);
}

sub each_of { my ($from, $to, $call) = @_; return "$call FROM generate_series($from, $to) i" }

reports('a higher count is so many hits', 1, ['stage_page(7, 1, 7, 4)'], 'hit 7 x3');
reports('at the limit, as many as the last time',
	1, [ 'stage_page(7, 1, 7, 4)', 'stage_page(7, 1, 7, 5)' ], 'hit 7 x3|hit 7 x3');
reports("or as the fork's latest page had, so that a hot page follows a change of queries",
	3, [ 'stage_page(7, 1, 7, 4)', 'stage_hands(0, 1), stage_mark(30, 1), stage_page(30, 1, 100, 2)',
		'stage_page(7, 1, 7, 5)' ], 'hit 7|missed 100 x2|hit 7 x2');
reports('but not as a page of another fork had',
	3, [ 'stage_hands(0, 1), stage_mark(30, 1), stage_page(30, 2, 100, 4)', 'stage_page(7, 1, 7, 5)' ],
	'missed 100 x4|hit 7 x2');
reports('a tick is no hit, but a count that survives one is',
	2, [ 'stage_hands(3), stage_page(0, 1, 0, 1), stage_page(2, 1, 2, 1)', '1' ], '|hit 1');
reports('nor is a tick that is applied before we see the hand move',
	2, [ 'stage_page(0, 1, 0, 1)', 'stage_hands(1)', '1' ], '||');
reports('a page in a buffer that the hand took is a miss, and its tick no hit',
	0, [ 'stage_hands(1), stage_page(0, 2, 100, 2)', '1' ], 'missed 100 x2|');
reports("a ring's page is no miss, but a later use is a hit",
	1, [ 'stage_page(9, 1, 100, 1)', 'stage_page(9, 1, 100, 2)' ], '|hit 100');
reports('nor is it a miss if it replaces one that we found before we came to its tick',
	0, [ 'stage_hands(1), stage_page(0, 2, 100, 1)', 'stage_page(0, 2, 101, 1)' ], 'missed 100|');
reports('a buffer that our sweep took is a miss wherever it is',
	1, ['stage_hands(0, 1), stage_mark(30, 1), stage_page(30, 1, 100, 1)'],
	'missed 100');
reports('a victim that is empty for a moment was not dropped',
	0, ['stage_page(63, 0, 0, 0, 1)'], '');
reports('nor was a page whose victim is given up, as when two sessions miss the same page',
	0, ['stage_hands(0, 1), stage_mark(63, 1), stage_page(63, 0, 0, 0)'], '');
reports('empty buffers at the end of a fork are a truncation',
	2, [ each_of(62, 63, 'stage_page(i, 0, 0, 0)') ],
	'dropped 62, dropped 63, truncated 62');
reports('so is a hot page that made way with no tick',
	3, ['stage_page(63, 2, 100, 1)'], 'dropped 63, truncated 63, missed 100');
reports('or one that was hot before probation set its count to 1',
	3, [ 'stage_hands(0, 640, true)', 'stage_mark(63, 0, 2), stage_page(63, 1, 63, 1)', 'stage_page(63, 2, 100, 1)' ],
	'||dropped 63, truncated 63, missed 100');
reports('a page from the middle of a fork goes alone',
	2, ['stage_page(20, 0, 0, 0)'], 'dropped 20');
reports('a fork with no page left is gone from its start',
	0, [ 'stage_page(5, 2, 100, 1)', 'stage_page(5, 0, 0, 0)' ],
	'missed 100|dropped 100, truncated 0');

my $probation = 'stage_hands(0, 640, true)';
reports('under probation, a resting page has no hits for all its ticks',
	1, [ $probation, 'stage_hands(0, 768, true)' ], '|');
reports('nor has one that has begun its last pass',
	1, [ $probation, 'stage_mark(3, 0, 1), stage_page(3, 1, 3, 0)' ], '|');
reports('the hits that a look has taken off the count still show',
	1, [ $probation, 'stage_mark(3, 0, 2), stage_page(3, 1, 3, 2)' ], '|hit 3 x3');
reports('also when their sum wraps around',
	1, [ "$probation, stage_mark(3, 0, 31)", 'stage_mark(3, 0, 1)' ], '|hit 3 x2');
reports('and on a page that has had its first look before we find it',
	0, [ $probation, 'stage_mark(3, 1, 3), stage_page(3, 1, 100, 0)' ], '|missed 100 x3');
reports('a look that has yet to leave its mark is no hit, then or later',
	3, [ $probation, 'stage_page(3, 1, 3, 1)', 'stage_mark(3, 0, 2)' ], '||');
reports("a scan's hit on a page that rests in the open shows",
	0, [ $probation, 'stage_page(3, 1, 3, 1)' ], '|hit 3');

# The worker's writes, which begin at its second round
sub usage_after
{
	my ($steps, $last) = @_;

	return staged(64, 5, [ '1', @$steps ], "staged_usage(0) FROM $last");
}

is(usage_after(['1'], 'next_round()'), 4, 'a 5 is lowered to 4, once');
is(staged(64, 5, [ '1', 'stage_page(0, 1, 0, 5)' ], "next_round()->>'events', staged_usage(0)"),
	'hit 0|4', 'so that the next hit shows');
is(usage_after(['stage_hands(1), stage_page(0, 1, 0, 3)'], 'next_round()'),
	4, 'if the hand comes first, the count is given back');
is(usage_after([ 'stage_hands(1), stage_page(0, 1, 0, 3)', 'stage_page(0, 1, 0, 3)' ], 'next_round()'),
	3, 'but only once');
is(usage_after(['stage_page(0, 1, 0, 0)'], 'next_round()'), 0, 'never to a count of zero');
is(usage_after(['stage_page(0, 2, 0, 2)'], 'next_round()'), 2, 'nor to another page');
is( usage_after(
		[ $probation, 'stage_mark(0, 0, 3), stage_page(0, 1, 0, 1)' ],
		'next_round()'),
	1, 'nor after probation has set the count');
is(usage_after(['1'], 'stop_observing()'), 5, 'stopping gives it back');

# Searches of the server's sweep, in a pool of 32,768
my $figures = "l->>'longest', l->>'stalls', (l->>'unseen')::int > 0 FROM next_round() l";
my $evict = 'stage_page(i % 32768, 2, i, 1)';
is(staged(32768, 4, [ each_of(131072, 131072, "stage_hands(131073), $evict"), '1' ], $figures),
	'131073|0|f', 'a search counts whole passes');
is(staged(32768, 4, [ each_of(131072, 135000, "stage_hands(135001), $evict") ], $figures),
	'131073|1|f', 'and is a stall, even with many short ones after it');
is(staged(32768, 4, [ 'stage_hands(20000)', 'stage_hands(40000)', 'stage_hands(110000)' ], $figures),
	'108976|1|f', 'also while it goes on');
is( staged(32768, 0, [ 'stage_hands(1), stage_page(0, 1, 0, 0, 1)', '1', 'stage_page(0, 2, 0, 4)', 'stage_hands(20000)', 'stage_hands(40000)' ], $figures),
	'38975|0|f', 'a victim that was slow to get its page ends only its own search');
is( staged(32768, 0, [ 'stage_hands(100), stage_page(99, 2, 0, 1)', '1',
			each_of(500, 900, "stage_hands(33000), $evict") ], $figures),
	'31075|0|f', 'evictions just ahead of a hand that has come round end a search');
is( staged(32768, 0, [ each_of(0, 16383, 'stage_hands(327680), stage_page(2 * i, 2, i, 1)') ], $figures),
	'2|0|t', 'ten passes of short searches are none, but hide pages');
is( staged(32768, 0, [ each_of(0, 9999, 'stage_page(i, 0, 0, 0)'), 'stage_hands(9000)', '1' ], $figures),
	'1|0|f', 'empty buffers end searches, though their new pages were dropped before we looked');
is( staged(64, 0, ['stage_hands(0, 300), stage_mark(7, 3), stage_page(7, 2, 0, 1)'],
		"next_round()->>'unseen'"),
	2, 'our sweep tells how many it hid');

# Reading the server's hand takes a spinlock that its sweepers need.
for my $speed (0, 7, 5000)
{
	cmp_ok(
		staged(32768, 0,
			[ each_of(0, 32767, "stage_hands(327680, 0, false, $speed), stage_page(i, 2, i, 0, (i > 5000)::int)") ],
			"next_round()->>'readings'"),
		'<=', 14, "a lapped watcher reads it only a few times, if it gains $speed ticks at each");
}

done_testing();
