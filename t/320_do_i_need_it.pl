# examples/do-i-need-it.sql, on a stock server and with no privileges.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $node = new_node(
	'stock',
	stock => 1,
	preload => '',
	conf => "shared_buffers = 128\nbgwriter_delay = 10ms");
$node->start;
$node->safe_psql(
	'postgres', q{
CREATE TABLE t (id int PRIMARY KEY, pad text) WITH (fillfactor = 10);
INSERT INTO t SELECT g, repeat('x', 900) FROM generate_series(1, 3000) g;
CREATE ROLE guest LOGIN;
ALTER ROLE guest SET default_transaction_read_only = on;
});

# Run the script with psql variables.  Returns its row, status and messages.
sub ask
{
	my (@variables) = @_;
	my ($status, $out, $error) = $node->psql(
		'postgres', '',
		on_error_stop => 0,
		extra_params => [
			'--username=guest', '--file=examples/do-i-need-it.sql',
			map { "--set=$_" } 'seconds=1', @variables
		]);

	return { $out =~ /^(\w+)\|(.*)$/gm, status => $status, error => $error };
}

# The same, while another session repeats a statement.
sub ask_during
{
	my ($statement, @variables) = @_;
	my ($pgbench) = start_pgbench($node, $statement, '--time=180');

	wait_for(
		$node, q{
SELECT count(*) = 1 FROM pg_stat_activity WHERE application_name = 'pgbench' AND query <> ''});
	my $row = ask(@variables);
	terminate_pgbench($node, $pgbench);
	return $row;
}

my $row = ask_during(
	'SELECT count(*), pg_stat_force_next_flush() FROM t WHERE pad IS NULL');
like($row->{answer}, qr/^no:/, 'large scans are no reason');
cmp_ok(
	$row->{allocations} * 10,
	'<',
	$node->safe_psql(
		'postgres', "SELECT pg_stat_get_blocks_fetched('t'::regclass)"),
	'as reads through a ring are not counted');

my $lookup = "\\set id random(1, 3000)\nSELECT * FROM t WHERE id = :id;\n";
like(ask_during($lookup, 'maybe=1')->{answer},
	qr/^maybe:/, 'evictions above the first threshold may be one');
like(ask_during($lookup, 'maybe=1', 'likely=2')->{answer},
	qr/^likely/, 'and above the second are likely to');

$row = ask_during("SELECT pg_stat_reset_shared('bgwriter')");
like($row->{answer}, qr/^unknown:/, 'a reset spoils the sample');

for my $bad ('seconds=0', 'seconds=10000', "seconds=1'; --", 'maybe=', 'likely=1e6')
{
	my ($name) = split /=/, $bad;

	$row = ask($bad);
	ok( $row->{status} != 0 && $row->{error} =~ /$name .*must .*be a whole number/,
		"$bad is refused");
}

done_testing();
