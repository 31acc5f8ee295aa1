# As t/advisor/relations_savings.pl, on more loads, and on a pool of which
# one page in eight is sampled.
use strict;
use warnings FATAL => 'all';

use RelationsTest;
use Test::More;

my $buffers = 16384;
my @pools = ([0.5], [2], [ 1, 'probation' ], [ 2, 'probation' ]);
my $node = start_relations_node('main', tables => { hot => $buffers });

true_by_relation($node, 'a hot table beside a large one',
	mixing(hot => 0.9 * $buffers, pages => 5 * $buffers), $buffers, @pools);

# A pool of half the size spares us half of pgbench's rows.
$node->command_ok([ qw(pgbench --initialize --unlogged-tables --scale=20 --quiet), $node->connstr('postgres') ],
	'pgbench has its tables');
true_by_relation($node, "pgbench's table and index",
	'(SELECT abalance FROM pgbench_accounts WHERE aid = (SELECT 1 + floor(random() * 2000000)::int + 0 * i))',
	$buffers / 2, [1.5], @pools);

# The first are the busiest.
my $files = $node->safe_psql(
	'postgres', q{
CREATE TABLE parted (key int) PARTITION BY LIST (key);
SELECT format('CREATE TABLE part%s PARTITION OF parted FOR VALUES IN (%1$s)', i) FROM generate_series(0, 199) i \gexec
SELECT pg_relation_filepath('part' || i) FROM generate_series(0, 199) i});
truncate $node->data_dir . "/$_", 400 * 8192 or die "could not extend: $!" for split /\n/, $files;
true_by_relation($node, '200 partitions',
	"probe_read(('part' || floor(200 * random() ^ 3))::regclass, ARRAY[floor(random() * 400)::int])",
	$buffers, @pools);

done_testing();
