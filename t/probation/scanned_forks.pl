# A scan through a ring protects its own fork, and only for a while.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

need_module('test_advisor');
my $node = new_node('main', preload => '', either => 1);
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION test_advisor');

is($node->safe_psql('postgres', 'SELECT array_agg(f) FROM generate_series(0, 9999) f WHERE is_kept_after(f, 500, 10)'),
	'{1}', 'only the scanned fork is kept, and none that shares its class');
is($node->safe_psql('postgres', 'SELECT is_kept_after(1, 500, 40)'), 'f', 'a fast hand ends that soon');
is( $node->safe_psql(
		'postgres', q{
SELECT bool_or(is_kept_after(fork, (1::bigint << bits) + more, 0))
FROM generate_series(0, 2) fork, generate_series(30, 33) bits, generate_series(-20000, 20000, 1000) more}),
	'f',
	'no fork seems to have been scanned when 32 bits would wrap');

done_testing();
