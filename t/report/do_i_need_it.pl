# examples/do-i-need-it.sql, on a stock server and with no privileges.
use strict;
use warnings FATAL => 'all';

use KnownLoad;
use PostgreSQL::Test::Utils;
use PsqlScript;
use SweepTest;
use Test::More;

need_module('test_sweep');
my $node = new_node(
	'stock',
	stock => 1,
	preload => '',
	conf => "shared_buffers = 128\nbgwriter_delay = 10ms");
$node->start;
$node->safe_psql(
	'postgres', q{
CREATE EXTENSION test_sweep;
CREATE TABLE t (id int PRIMARY KEY, pad text) WITH (fillfactor = 10);
INSERT INTO t SELECT g, repeat('x', 900) FROM generate_series(1, 3000) g;
VACUUM FREEZE t;
CREATE ROLE guest LOGIN;
ALTER ROLE guest SET default_transaction_read_only = on;
});

# Run the script with psql variables, and a function in place of its sleep.
# The session's own settings are printed before and after.
sub ask
{
	my ($meanwhile, @variables) = @_;
	my $settings =
	  q{SELECT string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_settings};

	return psql_sampling(
		$node, qq{
SELECT ($settings) AS settings_before;
\\i examples/do-i-need-it.sql
SELECT ($settings) AS settings_after;},
		$meanwhile, '--username=guest', map { "--set=$_" } 'seconds=1', @variables);
}

sub allocate
{
	my ($count) = @_;

	$node->safe_psql('postgres', "SELECT probe_sweep($count)");
	publish_allocations($node);
	return;
}

publish_allocations($node);

# Twice as long as asked, so that dividing by "seconds" would show.
my $row = ask(sub { allocate(100_000); sleep 2 }, 'maybe=1');
ok(100_000 <= $row->{allocations} && $row->{allocations} < 110_000,
	"100,000 allocations and the catalogs' count as $row->{allocations}");
ok( $row->{allocations} / $row->{in_all} - 1 <= $row->{allocations_per_second}
	  && $row->{allocations_per_second} <= $row->{allocations} / $row->{slept} + 1,
	'the rate is over the time that really passed');
like($row->{answer}, qr/^maybe:/, 'above the first threshold, the answer is maybe');
is($row->{settings_after}, $row->{settings_before}, 'the session keeps its settings');

like(ask(sub { allocate(1000); sleep 1 }, 'maybe=1', 'likely=2')->{answer},
	qr/^likely/, 'above the second, it is likely');

$row = ask(
	sub {
		is( $node->safe_psql(
				'postgres', q{
SELECT state, xact_start FROM pg_stat_activity WHERE usename = 'guest'
ORDER BY backend_start DESC LIMIT 1}),
			'idle|',
			'while it samples, no statement or transaction can time out');
		$node->safe_psql('postgres', 'SELECT count(*) FROM t WHERE pad IS NULL;' x 10);
		publish_allocations($node);
		sleep 1;
	});
like($row->{answer}, qr/^no:/, 'large scans are no reason');
cmp_ok($row->{allocations}, '<', 3000, 'as their 30,000 reads through a ring are not counted');
like($row->{stalls}, qr/^not measured/, 'and stalls are not ruled out');

$row = ask(sub { $node->safe_psql('postgres', "SELECT pg_stat_reset_shared('bgwriter')") });
like($row->{answer}, qr/^unknown: .* reset/, 'a reset spoils the sample');

for my $bad ('seconds=0', 'seconds=10000', "seconds=1'; --", 'maybe=', 'likely=1e6')
{
	my ($name) = split /=/, $bad;

	$row = ask(sub { }, $bad);
	ok( $row->{status} != 0 && $row->{error} =~ /$name .*must .*be a whole number/,
		"$bad is refused");
}

set_and_reload($node, 'bgwriter_delay', '10s');
my $asked;
$row = ask(sub { ($asked) = @_ }, 'seconds=4');
is($asked, 50, 'the sample covers five rounds of a slow background writer');
like($row->{answer}, qr/^unknown: .* cut short/, 'and a shorter one gives no answer');

restart_with(
	$node, q{
shared_preload_libraries = 'clocksweep_batch'
clocksweep_batch.advisor = on
bgwriter_delay = 10ms});
like(ask(sub { })->{stalls}, qr/^run report.sql/, 'where the advisor counts stalls, it says so');

$node->safe_psql('postgres', "ALTER ROLE guest SET idle_session_timeout = '2s'");
$node->safe_psql('postgres', "ALTER ROLE guest SET log_statement = 'all'");
set_and_reload($node, 'bgwriter_delay', '10ms');
my $offset = -s $node->logfile;
$row = ask(sub { sleep 3 }, 'seconds=3');
like($row->{answer}, qr/^no:/, 'it outlasts idle_session_timeout') or diag $row->{error};
unlike(slurp_file($node->logfile, $offset), qr/set_config|statement: SET/, 'and sets nothing that a pooler could pass on');

done_testing();
