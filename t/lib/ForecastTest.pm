# Run a scenario under the advisor, and compare its forecast with what the
# server really reads when it is restarted with other settings.
#
# A scenario is { warm_up => SQL, load => SQL, seed => NUMBER }.  Only the load
# counts, and the warm-up must leave the tables as the load expects them.  It
# can also have ask => QUERY, for one row after the load.
package ForecastTest;

use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use Exporter 'import';
use JSON::PP;
use List::Util qw(max);
use SweepTest;
use Test::More;

our @EXPORT = qw(
  forecast caveats observe measure true_reads row_of error_of near right_or_says
  true_reads_with_probation steady @FACTORS %STOCK $SERVER_READS $FLUSH $RESET_STATISTICS
);

our @FACTORS = (0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4);

# The pages that the server has read, by its own statistics
our $SERVER_READS =
	server_major() >= 18 ? "(SELECT sum(read_bytes)::bigint / 8192 FROM pg_stat_io WHERE object = 'relation')"
  : server_major() >= 16 ? "(SELECT sum(reads) FROM pg_stat_io WHERE object = 'relation')"
  :                        '(SELECT sum(blks_read) FROM pg_stat_database)';

our $FLUSH = "SELECT pg_stat_force_next_flush() \\gset\n";

# Reset those statistics.  A scenario's own count carries on.
our $RESET_STATISTICS = qq{$FLUSH
SELECT $SERVER_READS AS unreset \\gset
SELECT pg_stat_reset() @{[ server_major() >= 16 ? ", pg_stat_reset_shared('io')" : '' ]} \\gset
\\if :{?before}
SELECT :before - :unreset + $SERVER_READS AS before \\gset
\\endif
};

# Settings for measure() that leave the pool to the server
our %STOCK = (enabled => 'off', advisor => 'off');

# Catalogs account for up to so many reads that no scenario asks for.
my $STRAY_READS = 50;

# An expression over clocksweep_batch_forecast, for each factor in order.
sub forecast
{
	my ($node, $expression) = @_;

	return split /\n/, $node->safe_psql('postgres',
		"SELECT $expression FROM clocksweep_batch_forecast ORDER BY size_factor");
}

# The different caveat codes in a result of observe(), with "none" for NULL.
sub caveats
{
	my ($result) = @_;
	my %codes = map { ($_->{caveat_code} // 'none') => 1 } @{ $result->{forecast} };

	return join ' ', sort keys %codes;
}

# Run a scenario on the server as it is.  Returns
#
#   reads     by the server's statistics
#   misses    the sum of what the load printed
#   forecast  the rows of that view, and likewise probation
#   answer    the row of the scenario's query
sub observe
{
	my ($node, $scenario) = @_;
	my $views = join ', ', map { "'$_', (SELECT json_agg(v) FROM clocksweep_batch_$_ v)" }
	  qw(forecast probation);
	$views .= ", 'answer', (SELECT to_json(v) FROM ($scenario->{ask}) v)" if $scenario->{ask};

	# The first use of the views reads catalogs, so get that over with.  Read the
	# same ones with and without the advisor: a few pages can tip a load over a
	# cliff of its hit rate.
	my $script = qq{
SELECT setseed(1.0 / @{[ $scenario->{seed} // 1 ]}), $SERVER_READS AS reads, json_build_object($views),
       json_build_array(1.5, 1::float8, 1::bigint, now(), 'x'::text, true), wait_for_worker() \\gset
@{[ $scenario->{warm_up} // '' ]}
$SETTLE
SELECT clocksweep_batch_reset_advice(), next_round(), $SERVER_READS AS before \\gset
\\echo load
$scenario->{load}
$SETTLE
\\echo result
SELECT json_build_object('reads', $SERVER_READS - :before, $views) FROM next_round();
};
	my ($status, $out, $err) = $node->psql('postgres', $script);
	die "the scenario failed: $err" if $status;

	my ($printed, $json) = $out =~ /^load\n(.*)^result\n(.*)/ms;
	my $result = decode_json($json);

	$result->{probation} = $result->{probation}[0];
	$result->{misses} += $_ for 0, $printed =~ /^\d+$/mg;
	note "$result->{reads} reads; forecast ", join ', ', map {
		join ' ', map { $_ // '-' } @$_{qw(size_factor reads reads_with_probation caveat_code)}
	} @{ $result->{forecast} // [] };
	return $result;
}

# The same after a restart.  The settings are "factor", for the size of the
# pool, and ours without their prefix.
sub measure
{
	my ($node, $scenario, %settings) = @_;
	my $buffers = int((delete $settings{factor} // 1) * ($scenario->{buffers} // $POOL));

	%settings = (enabled => 'on', batch_size => 64, advisor => 'on', probation => 'off', %settings);
	restart_with($node, join "\n", "shared_buffers = $buffers",
		map { "clocksweep_batch.$_ = $settings{$_}" } sort keys %settings);
	return observe($node, $scenario);
}

# What the server reads by itself with each of these pools, by factor.
sub true_reads
{
	my ($node, $scenario, @factors) = @_;

	return { map { $_ => measure($node, $scenario, factor => $_, %STOCK)->{reads} } @factors };
}

sub true_reads_with_probation
{
	my ($node, $scenario, @factors) = @_;

	return { map { $_ => measure($node, $scenario, factor => $_, advisor => 'off', probation => 'on')->{reads} } @factors };
}

# The forecast's row for a factor.
sub row_of
{
	my ($result, $factor) = @_;

	return (grep { $_->{size_factor} == $factor } @{ $result->{forecast} })[0]
	  // die "there is no row for the factor $factor";
}

# How far out a figure is, in percent of the larger of the true and the
# observed reads.
sub error_of
{
	my ($figure, $truth, $observed) = @_;

	return 100 * max(0, abs($figure - $truth) - $STRAY_READS) / max($truth, $observed // 0, 1);
}

# near(FIGURE, TRUTH, PERCENT, NAME)
sub near
{
	my ($figure, $truth, $percent, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return ok(defined $figure && error_of($figure, $truth) <= $percent,
		"$name: @{[ $figure // 'NULL' ]} for $truth");
}

# Test that each row whose truth is given has a caveat whose code matches, or else
# is right.  With no such codes, it must be right and have no caveat.
#
#   column  => 'reads_with_probation'   instead of reads
#   percent => 2                        by which it may be out, instead of 5
#   may_say => CODES                    caveats that a right figure may have
sub right_or_says
{
	my ($result, $truth, $causes, $name, %options) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $observed = $result->{reads};

	# A caveat would excuse a load that is not what the test takes it for.
	die "the load made $observed reads, not $truth->{1}"
	  if defined $causes && !$options{column} && !$result->{probation}{in_use}
	  && defined $truth->{1} && error_of($observed, $truth->{1}) > 5;

	for my $factor (sort keys %$truth)
	{
		my $row = row_of($result, $factor);
		my ($reads, $code) = @$row{ $options{column} // 'reads', 'caveat_code' };
		my $right = defined $reads && error_of($reads, $truth->{$factor}, $observed) <= ($options{percent} // 5);
		my $as_expected = !defined $code || defined $options{may_say} && $code =~ /^(?:$options{may_say})$/;

		ok( defined $causes ? $right || ($code // '') =~ /^(?:$causes)$/ : $right && $as_expected,
			sprintf '%s, at %s: %s reads for %d, with caveat %s',
			$name, $factor, $reads // 'NULL', $truth->{$factor}, $code // 'NULL');
	}
	return;
}

# A scenario that reads pages by an expression of i: so many to warm up, and
# then so many more.
sub steady
{
	my ($page, $warm_up, $count) = @_;

	return {
		warm_up => reading($warm_up, $page),
		load => reading($count, $page =~ s/\bi\b/(i + $warm_up)/gr)
	};
}

1;
