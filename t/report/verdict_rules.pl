# Each verdict, and the history that it rests on, on plain values: a pool of
# 16 MB, and intervals whose figures are made up.
use strict;
use warnings FATAL => 'all';

use List::Util qw(sum);
use SweepTest;
use Test::More;

need_module('test_report');
my $node = new_node('main', either => 1, preload => '', conf => "shared_buffers = 16MB\ntimezone = UTC");
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION test_report');

# The misses of each pool, as a share of today's
my %gains = (reads => 1000, curve => '1.5 1.2 1 0.8 0.6 0.3 0.28 0.27');
my %flat = (reads => 1000, curve => '1.1 1.05 1 0.99 0.98 0.97 0.96 0.95');
my %runs = (reads => 50_000, pages_per_call => 16);
my %quiet = (reads => 1);
my $day = 24 * 3600;

sub staging
{
	my (%values) = @_;

	return join '', map { "SET LOCAL staged.$_ = '$values{$_}';" } sort keys %values;
}

# ask(QUERY, [ SECONDS, FIGURE => VALUE, ... ]..., FACT => VALUE, ...): stage
# those spells one after another, and then run the query on such a server.
sub ask
{
	my ($query, @rest) = @_;
	my $script = '';

	while (ref $rest[0])
	{
		my ($seconds, %figures) = @{ shift @rest };
		my $length = delete $figures{length} // 10;

		$script .= 'BEGIN;' . staging(%figures) . "SELECT stage_intervals($seconds / $length, $length) \\gset\nCOMMIT;";
	}
	return $node->safe_psql('postgres', "$script BEGIN;" . staging(@rest) . $query);
}

# says(TOPIC, PATTERN, NAME, SPELL..., FACT...): test that topic's row, with its
# verdict, value, reads now and then, coverage and reason in one line.
sub says
{
	my ($topic, $pattern, $name, @staged) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return like(
		ask(qq{
SELECT concat_ws(' ', verdict, value, round(reads_now) || '>' || round(reads_then), round(covered_percent) || '%', reason)
FROM clocksweep_batch_verdicts() WHERE topic = '$topic'}, @staged),
		$pattern, "$topic: $name");
}

sub report { my (@staged) = @_; return ask('SELECT clocksweep_batch_report()', @staged) }

sub history
{
	my (@spells) = @_;

	return map { [split] } split /\n/, ask('SELECT staged_history()', @spells);
}

# The history
{
	my @rows = history([ 10 * $day, reads => 3 ]);
	my @short = grep { $_->[1] == 10 } @rows;

	cmp_ok(abs(@short - 360), '<=', 2, 'the last hour has intervals of 10 s');
	is(scalar(grep { $_->[1] != 600 } @rows[ 0 .. $#rows - @short - 1 ]), 0, 'and those before it of 10 min');
	cmp_ok(abs(10 * $day - $rows[0][0] - (8 * $day + 3600 + 300)), '<=', 310, 'which go back eight days');
	is(scalar(grep { $rows[$_][0] != $rows[ $_ - 1 ][0] + $rows[ $_ - 1 ][1] } 1 .. $#rows),
		0, 'with no gap and no overlap');
	is(sum(map { $_->[2] } @rows), 3 * sum(map { $_->[1] } @rows), 'and with all of their reads');

	@rows = history([ 8 * $day, reads => 3, reset => 1, length => 2 ]);
	is("$rows[0][0] " . sum(map { $_->[2] } @rows), '0 ' . 3 * 8 * $day, 'a reset every 2 s erases nothing');
}

# Growing
says('pool', qr/^grow 32MB 1000>300 100% Grow it to 32 MB: 70% fewer reads, and 350 ms less waiting a second\.$/,
	'the pool after which little is gained', [ 60, %gains ]);
says('pool', qr/^grow 64MB /, 'the largest step for one that is far too small',
	[ 60, reads => 5000, curve => '1.04 1.02 1 0.98 0.96 0.92 0.84 0.76' ]);
says('pool', qr/^keep 1000>1000 100% .* too few reads\.$/, 'none where little is saved', [ 60, %flat ]);
says('pool', qr/^keep .* only 350 ms of waiting/, 'or little waiting', [ 60, %gains ], min_saved_ms => 400);
says('pool', qr/^keep .* kernel's cache/, 'or the reads are cheap', [ 60, %gains, reads => 50_000, read_ms => 0.02 ]);
says('pool', qr/^grow /, 'but a run from a device is not cheap', [ 60, %gains, %runs, read_ms => 0.009 ]);
says('pool', qr/^keep .* kernel's cache/, 'though one from the cache is', [ 60, %gains, %runs, read_ms => 0.004 ]);
says('pool', qr/^grow /, 'but direct I/O has no cache', [ 60, %gains, reads => 50_000, read_ms => 0.02 ], direct_io => 1);
says('pool', qr/^unknown 1000>300 .* cost is unknown\.  Turn track_io_timing on/, 'untimed reads',
	[ 60, %gains, read_ms => 0 ]);
says('pool', qr/^unknown .* only some sessions/, 'partly timed ones do not pass for cheap',
	[ 60, %gains, read_ms => 0.01, mixed_timing => 1 ]);
says('pool', qr/^grow /, 'but can be dear', [ 60, %gains, mixed_timing => 1 ]);
says('pool', qr/^grow .* 350 ms/, 'and give way to those that were all timed',
	[ 600, %gains, read_ms => 0.01, mixed_timing => 1 ], [ 20, %gains ]);

# Caveats cost their own intervals and rows.
says('pool', qr/^unknown 0% .* still learning .* Ask again in 1 min\.$/, 'nothing is known while it learns',
	[ 60, %gains, learning_from => 0 ]);
says('pool', qr/^grow 32MB 1000>300 10% /, 'but 20 s later it is', [ 180, %flat, learning_from => 0 ], [ 20, %gains ]);
says('pool', qr/^grow 24MB .* More than 24 MB may pay/, 'the best known pool', [ 60, %gains, learning_from => 2 ]);
says('pool', qr/^unknown .* still learning/, 'small steps are no reason to keep it', [ 60, %flat, learning_from => 2 ]);
says('pool', qr/^keep .* More than 32 MB may pay/, 'but twice the size is', [ 60, %flat, learning_from => 3 ]);
says('pool', qr/^grow 32MB 1000>300 75% /, 'a late worker', [ 30, %gains ], [ 20, %flat, late => 1 ], [ 30, %gains ]);
says('pool', qr/^unknown .* faster than/, 'is not diluted by a calm before it',
	[ $day, %gains ], [ 10, %gains, late => 1 ], period => 10);
says('pool', qr/^unknown .* busiest part .* faster than/, 'nor does the calm speak for the busy spell',
	[ 60, %flat ], [ 20, %gains, reads => 9000, late => 1 ]);
says('pool', qr/^unknown .* overdue/, 'a worker that is stuck', [ 60, behind => 1 ]);
says('pool', qr/^grow 32MB 1000>300 100% /, 'reads that are reported an interval late',
	[ 10, %gains, reported => 0 ], [ 10, %gains, reported => 2 ], [ 10, %gains, reported => 0.8 ]);
says('pool', qr/^unknown .* long statements/, 'but not if most are missing', [ 60, %gains, reported => 0.3 ]);

my @procedure = ([ 50, %gains, reported => 0.01, read_ms => 0.01 ], [ 10, %gains, reported => 5.95 ]);
says('pool', qr/^grow 32MB 1000>300 100% /, 'a whole procedure, which reports its reads as it ends', @procedure);
says('pool', qr/^unknown .* long statements/, 'its first part has no time for a read', @procedure, ago => 20);
unlike(report(@procedure, ago => 20), qr/^Reads:/m, 'so the report gives none');
unlike(report(@procedure, period => 10), qr/^Reads:/m, 'nor a rate for its last part') if server_major() >= 16;
says('pool', qr/^unknown .* long statements/, 'one that is under way is the busiest hour',
	[ 3600, %flat, reads => 100 ], [ 3600, %gains, reported => 0 ]);

says('pool', qr/^unknown .* too few reads: 60000, where 204800 are needed\.  Ask again in 3 min/, 'too few reads',
	[ 60, %gains ], min_pools => 100);
says('pool', qr/^grow 32MB 2000>1300 100% .* at least 35% fewer/, 'rings are a bound', [ 60, %gains, ring_reads => 1000 ]);
SKIP:
{
	skip '15 does not time scans apart', 4 if server_major() < 16;
	my %scans = (scan_reads => 10_000);

	says('pool', qr/^grow 32MB .* 500 ms less/, "a scan's reads count by their own time", [ 60, %flat, reads => 1, %scans, scan_ms => 0.05 ]);
	says('pool', qr/^grow 32MB /, 'even if nothing else is read', [ 60, %scans, scan_ms => 0.05 ]);
	says('pool', qr/^keep /, 'they can be cheap, though look-ups are dear', [ 60, %flat, %scans, scan_ms => 0.002 ]);
	says('pool', qr/^grow /, 'and then do not hide what look-ups gain', [ 60, %gains, %scans, scan_ms => 0.002 ]);
}
says('pool', qr/^keep .* Vacuum, COPY and unfinished scans make 50% of the reads/, 'and are named', [ 60, %flat, ring_reads => 1000 ]);

for my $topic ('pool', 'probation')
{
	says($topic, qr/^(?:keep|not_needed) .*100% .* only 50 ms a second/, 'little waiting needs no model',
		[ 30, %gains, reads => 100, learning_from => 0 ]);
	says($topic, qr/^(?:keep|not_needed) .* at most 50 ms/, 'and so are few reads, though not timed',
		[ 30, reads => 5, read_ms => 0, learning_from => 0 ]);
}

# Periods and peaks
my @night = ([ $day, %quiet ], [ 7200, %gains ], [ $day / 2, %quiet ]);
says('pool', qr/^grow 32MB 1000>300 100% /, 'the busiest hour counts', @night);
says('pool', qr/^keep 1>1 /, 'unless the period leaves it out', @night, period => 3600);
says('pool', qr/^grow /, 'last night is one call', @night, period => 3 * 3600, ago => $day / 2);
says('pool', qr/^keep 1>1 100% /, 'the default period begins at the last reset',
	[ 7210, %gains ], [ 10, %quiet, reset => 1 ], [ 7200, %quiet ]);
says('pool', qr/^grow .* 25% /, 'a period can begin before the history', [ 60, %gains ], period => 240);
says('pool', qr/^unknown .* nothing of that period/, 'but not end there', [ 60, %gains ], period => 60, ago => 90);

# That nothing is needed takes more evidence than that something is.
for my $topic (qw(pool probation batches stalls))
{
	my $no_need = qr/^(?:keep|not_needed) /;

	says($topic, qr/^unknown 0% .* only 0% of the period, where 50% .* too recently/, 'a day, just after a restart',
		[ 3, %quiet, length => 3 ], period => 25 * 3600, cpus => 64);
	says($topic, qr/^unknown 48% /, 'under half of a period', [ 480, %flat ], period => 1000, cpus => 64);
	says($topic, $no_need, 'half of it', [ 500, %flat ], period => 1000, cpus => 64);
	says($topic, qr/^unknown .* rest is in doubt/, 'most of it unwatched', [ 70, behind => 1 ], [ 30, %flat ], period => 100, cpus => 64);
	says($topic, qr/^unknown .* only 20 s, where 30 s/, 'by default, 20 s', [ 20, %flat ], cpus => 64);
	says($topic, $no_need, 'and 30 s', [ 30, %flat ], cpus => 64);
}
says('pool', qr/^unknown 14% /, 'a day is too little to shrink for a week', [ $day, %quiet ], period => 7 * $day);
says('batches', qr/^not_needed .* 2 CPUs/, 'few CPUs need no evidence', [ 10, %quiet ], period => $day);

# Shrinking
my %needs_most = (reads => 100, read_ms => 0.1, curve => '3 1.05 1 1 1 1 1 1');
says('pool', qr/^shrink 8MB 1>1 100% /, 'a day with no need of the pool', [ $day, %quiet ]);
says('pool', qr/^keep .* 8192 kB would have done .* 24 hours/, 'but not less', [ $day - 10, %quiet ]);
says('pool', qr/^shrink 12MB 100>105 /, 'the busiest interval sets the size', [ $day, %quiet ], [ 10, %needs_most ], [ 600, %quiet ]);
says('pool', qr/^shrink 12MB 100>105 /, 'even once it is merged', [ 300, %quiet ], [ 10, %needs_most ], [ $day, %quiet ]);
says('pool', qr/^keep .* \(late\)/, 'which keeps its caveat too', [ 300, reads => 100 ], [ 10, reads => 100, late => 1 ], [ $day, reads => 100 ]);
says('pool', qr/^keep .* \(model_mismatch\)/, 'a model that is wrong', [ $day, reads => 100, mismatch => 1.2 ]);
says('pool', qr/^keep .* \(model_mismatch\)/, 'or was in the busiest hour', [ $day, reads => 50 ], [ 3600, reads => 100, mismatch => 1.2 ]);
says('pool', qr/^keep .* \(unseen_reads\)/, 'reads that it lacks', [ $day, reads => 100, reported => 1.1 ]);
says('pool', qr/^keep /, 'a long calm hides no spell', [ 600, %gains, read_ms => 0.001 ], [ 7 * $day, %quiet ]);
says('pool', qr/^keep .* in doubt \(late\) at 1999-12-31 00:00:00 UTC/, 'nor one that is in doubt',
	[ 600, reads => 100, late => 1 ], [ $day - 600, %quiet ]);
says('pool', qr/^shrink /, 'unless next to nothing was used', [ 600, reads => 5, hits => 0, late => 1 ], [ $day, %quiet ]);
says('pool', qr/^shrink /, 'or the advisor had just started', [ 60, reads => 100, learning_from => 0 ], [ $day, %quiet ]);
says('pool', qr/^keep .* through a ring/, 'a table that COPY reads', [ $day, %quiet ], [ 10, scan_hits => 20 ]);
my @on_a_loop = ([ $day, reads => 100, with_probation => 0.1, probation => 1 ], probation => 1);
says('pool', qr/^keep (?!.*would have done)/, 'a saving by probation that may not come true', @on_a_loop);
says('pool', qr/^shrink /, 'unless even that is allowed for', @on_a_loop, shrink_reads => 20);
says('pool', qr/^keep .* \(replay\)/, 'replay', [ $day, %quiet ], [ 10, hits => 0, replayed_bytes => 1e5 ]);

# Probation
my @saves = ([ 60, %gains, with_probation => 0.7 ]);
says('probation', qr/^use on 1000>700 100% Worth trying: .* 30% .* about 6 MB/, 'where it saves', @saves);
says('probation', qr/^use /, "needs only today's row", [ 60, %gains, with_probation => 0.7, learning_from => 1.25 ]);
says('probation', qr/^use on 1000>300 100% /, 'a saving that varies is still a large one', [ 60, %gains, with_probation => 0.3 ]);
says('probation', qr/^not_needed .* only 5%/, 'where it saves little', [ 60, %gains, with_probation => 0.95 ]);
says('probation', qr/^not_needed .* only 150 ms/, 'or little waiting', @saves, min_saved_ms => 200);
says('probation', qr/^not_needed .* cheap/, 'or cheap reads', @saves, cached_ms => 1);
says('probation', qr/^unknown .* cost is unknown/, 'untimed', [ 60, %gains, with_probation => 0.7, read_ms => 0 ]);
says('probation', qr/^unknown .* learning/, 'learning', [ 60, %gains, learning_from => 0 ]);
says('probation', qr/^in_use 700>700 .* saves 30%/, 'in use', @saves, probation => 1);
says('probation', qr/^in_use /, 'a loss of 4% is borne', [ 60, %flat, with_probation => 1.04 ], probation => 1);
says('probation', qr/^stop off 1060>1000 /, 'but not of 6%', [ 60, %flat, with_probation => 1.06 ], probation => 1);
says('pool', qr/^grow 32MB 700>210 /, 'is judged under the policy in use', @saves, probation => 1);

# A past period is described by what ran then, and the steps start from today.
my @was_off = (@saves, [ 60, %quiet, probation => 1 ], ago => 60, probation => 1);
my @was_on = ([ 60, %gains, with_probation => 0.7, probation => 1 ], [ 60, %quiet ], ago => 60, patched => 1);
says('probation', qr/^use 1000>700 .* not in use then, and is on now.* would have saved 30%/, 'switched on since', @was_off);
says('pool', qr/^grow 32MB 1000>300 /, 'is judged under the policy of that time', @was_off);
like(report(@was_off), qr/probation not in use\n(?!.*SET clocksweep).* Expect 210 reads/s, "its steps go by today's");
says('probation', qr/^in_use on .* off now\.  It saved 30% .* Switch it back/, 'switched off since', @was_on);
like(report(@was_on), qr/probation in use\n.* Expect 300 reads .*probation = 'on'/s, 'and so do its steps');
like(report(@was_off, ago => 0), qr/probation in use for part of the window$/m, 'a switch within the period is named');

# Batches
my %batched = (our_sweep => 1, allocations => 1000, batch_limit => 4);
my @large = (cpus => 64, numa_nodes => 2);
sub burst { my ($rate) = @_; return ([ 600, allocations => 1000 ], [ 10, allocations => $rate ], [ 600, %quiet ]) }

says('batches', qr/^not_needed .* 4 CPUs/, 'few CPUs', burst(1e7), cpus => 4);
says('batches', qr/^not_needed .* 149000 .* model/, 'few allocations', burst(149_000), @large);
says('batches', qr/^maybe on .* model/, 'more of them', burst(150_000), @large);
says('batches', qr/^use on .* model/, 'very many', burst(800_000), @large);
says('batches', qr/^maybe /, 'one node takes more', burst(800_000), cpus => 64);
says('batches', qr/^use 0 /, 'a limit of 1 is not in use', burst(800_000), @large, our_sweep => 1);
says('batches', qr/^in_use .* avoided 1500 writes .* 75%/, 'a higher one is',
	[ 60, %batched ], our_sweep => 1, batch_limit => 4);
says('batches', qr/^in_use .* avoided at least 500 writes .* 50%/, 'the ticks that probation adds are no credit',
	[ 60, %batched, probation => 1, ticks_each => 32, batch_limit => 64 ], our_sweep => 1, batch_limit => 64);
says('batches', qr/^in_use .* claim\.$/, 'and can leave none',
	[ 60, %batched, probation => 1, ticks_each => 32 ], our_sweep => 1, batch_limit => 4);
says('batches', qr/^in_use .* avoided 1500/, "other sessions' batches count", [ 60, %batched ], our_sweep => 1);
says('batches', qr/^in_use .* avoided 1500/, 'and those of a past period', [ 60, %batched ], [ 60, %quiet ], ago => 60);
says('batches', qr/^use 100% .* switched on since/, "but today's do not count for it",
	burst(800_000), @large, ago => 60, our_sweep => 1, batch_limit => 4);
says('batches', qr/^use on /, 'a burst survives the merging of old intervals', burst(800_000), [ 7200, %quiet ], @large);
says('batches', qr/^unknown /, 'nothing measured', [ 60, behind => 1 ], @large);

# Stalls
my @stall = ([ 10, stall_ticks => 2e6 ], [ 60, %quiet ]);
says('stalls', qr/^use on .* up to 20\.0 ms/, 'a long one', @stall);
my @our_stall = ([ 10, stall_ticks => 2e6, our_sweep => 1 ], our_sweep => 1);
says('stalls', qr/^use 4096 /, 'with no bound', @our_stall, bounded => 0);
says('stalls', qr/^use .* lacked the bound/, 'with a bound in this session only', @our_stall);
says('stalls', qr/^in_use /, 'one before our sweep was switched on', @stall, our_sweep => 1);
says('stalls', qr/^use 100% .* bound is on now/, 'unless that time is asked about', @stall, ago => 30, our_sweep => 1);
says('stalls', qr/^not_needed .* only about 20\.0 ms/, 'a short one', @stall, stall_ms => 21);
says('stalls', qr/^not_needed /, 'one before the period', @stall, period => 30);
says('stalls', qr/^unknown /, 'nothing measured', [ 60, behind => 1 ]);

# The writer.  Backends make nine writes in ten, and wait 180 ms a second.
my %dirty = (allocations => 40_000, backend_writes => 9000, write_ms => 0.02, writer_writes => 1000, writer_stops => 5);
my @tuned = (delay_ms => 10, maxpages => 1000, flush_after => 0);

sub writer_steps { my (@staged) = @_; return join ' ', report(@staged) =~ /^ +ALTER SYSTEM SET bgwriter_(\w+) = '(\w+)'/gm }

says('writer', qr/^tune 10ms .* core is free/, 'it is behind', [ 60, %dirty ]);
says('writer', qr/^tune /, 'for one hour of a day', [ 3600, %dirty ], [ $day, %quiet ]);
says('writer', qr/^tune /, 'though probation wakes it often', [ 60, %dirty, writer_stops => 50 ], probation => 1);
says('writer', qr/^keep /, 'a load that dirties nothing', [ 60, allocations => 40_000 ]);
says('writer', qr/^keep .* off on purpose/, 'switched off', [ 60, %dirty ], maxpages => 0);
says('writer', qr/^keep .* held back on purpose/, 'held back', [ 60, %dirty ], multiplier => 0.5);
says('writer', qr/^keep .* set well, but still behind/, 'no step is left', [ 60, %dirty, writer_stops => 50 ], @tuned);
says('writer', qr/^keep .* set well since/, 'tuned since the period',
	[ 60, %dirty, writer_stops => 50 ], [ 10, writer_changed => 1 ], @tuned, ago => 10);
says('writer', qr/^keep .* still behind/, 'tuned early in it',
	[ 10, %dirty, writer_changed => 1 ], [ 60, %dirty, writer_stops => 50 ], @tuned);
says('writer', qr/^unknown /, 'nothing measured', [ 60, behind => 1 ]);
is(writer_steps([ 60, %dirty ]), 'delay 10ms lru_maxpages 2000 flush_after 0', 'writer: three steps');
like(writer_steps([ 600, %dirty ], [ 10, %dirty, allocations => 200_000 ]), qr/maxpages 8000 /, 'the limit follows the peak');
is(writer_steps([ 60, %dirty, writer_stops => 50 ], delay_ms => 10, maxpages => 9000), 'flush_after 0', 'a higher one stays');
like(writer_steps([ 60, %dirty ], backends_flush_after => 128), qr/flush_after 1024kB/, 'it is to flush as backends do');
unlike(writer_steps([ 60, %dirty ], backends_flush_after => 32), qr/flush_after/, 'but no sooner than today');
like(report([ 60, %dirty ]), qr/^Next: +Tune the writer/m, 'which is the next thing to do');

if (server_major() >= 16)
{
	says('writer', qr/^tune .* 180 ms .* 90% /, 'its figures', [ 60, %dirty ]);
	says('writer', qr/^keep .* only 180 ms/, 'too little waiting', [ 60, %dirty ], min_saved_ms => 181);
	says('writer', qr/^keep .* only 90\.0%/, 'too small a share', [ 60, %dirty ], min_percent => 91);
	says('writer', qr/^keep .* hardly any/, 'a few writes', [ 60, allocations => 1, backend_writes => 1 ], min_saved_ms => 0);
	says('writer', qr/^keep /, 'flushes that evict nothing', [ 60, %dirty, allocations => 0 ]);
	says('writer', qr/^keep .* still behind/, 'a limit that is not reached',
		[ 60, %dirty, allocations => 1e6, writer_stops => 0 ], @tuned);
	says('writer', qr/^unknown .* track_io_timing/, 'many untimed writes', [ 60, %dirty, write_ms => 0 ]);
	like(report([ 60, %dirty, write_ms => 0 ]), qr/ALTER SYSTEM SET track_io_timing/, 'with the step');
	says('writer', qr/^tune .* 180 ms/, 'timed since', [ 600, %dirty, write_ms => 0 ], [ 10, %dirty ]);
	says('writer', qr/^keep .* at most 50 ms/, 'few untimed ones', [ 60, allocations => 50, backend_writes => 50 ]);

	my @statement = [ 590, %dirty, backend_writes => 0, evictions => 0 ];
	says('writer', qr/^unknown .* not reported/, 'a long statement is under way', @statement);
	push @statement, [ 10, %dirty, backend_writes => 60 * 9000, evictions => 60 * 40_000 ];
	says('writer', qr/^tune .* 180 ms/, 'it has ended', @statement);
	says('writer', qr/^tune .* 180 ms/, 'a period has only its own part of it', @statement, period => 60);
}
else
{
	says('writer', qr/^keep .* seldom stops/, 'on 15, few stops', [ 60, %dirty, writer_stops => 0.4 ]);
	says('writer', qr/^unknown .* raised limit/, 'prove nothing with a high limit',
		[ 60, %dirty, writer_stops => 0 ], maxpages => 1000);
}

# The text, with all that it can have at once
my $text = report([ 20, %gains, late => 1 ], [ 60, %gains, with_probation => 0.7, stall_ticks => 2e6, allocations => 1e6 ],
	@large, huge_pages => 1);
note $text;
like($text, qr/\nPool: +Grow it to 32 MB.*\nPatch: +Worth .* stalls\.\nBatches: +Likely .*\nWriter: .*\nNext: +If the memory .*\z/,
	'the report ends with its five lines');
like($text, qr/^ +by 32 MB +by probation  reads saved in this window\n +1 +200  public\.t0 .*\n +199 +2  public\.t99 /m,
	'it lists the relations that gain most from either change');
cmp_ok(scalar(split /\n/, $text), '<=', 45, 'and with them, it fits one screen');
like($text, qr/^ +32 MB +300 +350 +210 +395$/m, 'the waiting saved is the reads saved, times their time');
like($text, qr/^Caveat: The figures rest on 75% of the period\.  The pool turned over/m, 'it says what is left out');
like($text, qr/delete the line shared_buffers = '32MB' from postgresql\.auto\.conf/, 'and how to start again');
like($text, qr/postgres -C shared_memory_size_in_huge_pages$/m, 'and to count the huge pages');
like($text, qr/^ +the server's own policy +with probation$/m, 'the second policy has its name');
unlike($text, qr/still improving/, 'a curve that has levelled off');
like(report([ 60, %gains, curve => '1 1 1 1 1 1 0.9 0.8' ]), qr/still improving/, 'and one that has not');
like(report(@saves, patched => 1), qr/^Next: .* needs no restart/m, 'on a patched server, probation comes before memory');
like(report([ 60, %gains, learning_from => 2 ]), qr/^ +32 MB +learning$/m, 'a pool that is not known has no figures');

$text = report([ 60, %gains, read_ms => 0 ]);
like($text, qr/^    ALTER SYSTEM SET track_io_timing = 'on';\n.*^Pool: +Undecided/ms, 'it says how to time the reads');
unlike($text, qr/\d ms/, 'and names no time');

# The steps, by where the old value comes from
like(report(@saves, altered => 1), qr/does not start, put shared_buffers = '16MB' back in postgresql\.auto\.conf/,
	'a pool that ALTER SYSTEM had set is put back, not deleted');
like(report(@saves, pending => '1024MB'),
	qr/'32MB'; +-- instead of the pending 1024MB\n.* way back: ALTER SYSTEM SET shared_buffers = '16MB'/,
	'a step says what pending value it replaces, and the way back does not lead to that');
says('pool', qr/^keep .* 1024MB is pending/, 'a pending change is named with any verdict', [ 60, %flat ], pending => '1024MB');

$text = report(@saves, may_alter_system => 0);
like($text, qr/is managed, and restart\..*\n    shared_buffers = '32MB'\n    # the way back: shared_buffers = '16MB'\n/,
	'where others manage the configuration, the steps are lines for its files');
unlike($text, qr/ALTER SYSTEM|auto\.conf/, 'all of them');

done_testing();
