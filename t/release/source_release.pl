# The source archive and a clone are each complete, and describe themselves.
use strict;
use warnings FATAL => 'all';

use JSON::PP;
use NewUser;
use PostgreSQL::Test::Utils;
use Test::More;

my $meta = decode_json(slurp_file('META.json'));
my $extension = $meta->{provides}{clocksweep_batch};
my $version = $meta->{version};

ok($meta->{$_}, "META.json has $_, which PGXN requires")
  for qw(name version abstract maintainer license provides meta-spec);
like($version, qr/^\d+\.\d+\.\d+$/, 'the version is a semantic one');
is($extension->{version}, $version, "and is the extension's");
like(slurp_file('debian/changelog'),
	qr/\A\S+ \(\Q$version\E\)/, "and the Debian package's");
is( (slurp_file('clocksweep_batch.control') =~ /^default_version = '(.*)'/m)[0],
	$version =~ s/\.\d+$//r,
	"and starts with the control file's");

my @majors = map { m{(\d+)$} } glob 'patches/*';
is( $meta->{prereqs}{runtime}{requires}{PostgreSQL},
	sprintf('>= %d.1.0, < %d.0.0', $majors[0], $majors[-1] + 1),
	'META.json requires a server that we have a patch for');
is_deeply(\@majors, [ $majors[0] .. $majors[-1] ], 'with no gap');
is_deeply([ split ' ', slurp_file('debian/pgversions') ],
	\@majors, 'and so do the Debian packages');

my $clone = fresh_clone();
my $unpacked = "$clone/../clocksweep_batch-$version";
shell_ok('make dist', $clone, 'tar -xf "$(make -s dist)" -C ..');
ok(!-e "$unpacked/.git", 'the archive has no .git');
ok(-f "$unpacked/$_", "the archive has $_")
  for @$extension{qw(file docfile)};

my ($ok, $output) = shell($unpacked, 'make dist');
ok(!$ok && $output =~ /is not a git checkout/, 'make dist needs a checkout');

for my $case ([ archive => $unpacked ], [ clone => $clone ])
{
	my ($name, $directory) = @$case;
	my $prefix = own_server();

	shell_ok("$name: builds and installs",
		$directory, 'make; make install', PG_CONFIG => "$prefix/bin/pg_config");
	ok(-f "$prefix/lib/clocksweep_batch.so", "$name: the library is there");

	my $demo = shell_ok("$name: make demo", $directory, 'make demo');
	my ($own, $probation) = $demo =~ /^ really read +\| +(\d+) \| +(\d+) /m;

	like($demo, qr/held_buffers \| abandoned_buffers \| complete_passes .*\n.*\n(?: *\d+ \|.*\n){4}/, "$name: it shows four backends");
	like($demo, qr/^ A commits +\| +0 \| +[1-9]\d* \|.* 0\n B reads.*\| +0 \| +0 \|.* 0$/m, "$name: a batch that is handed on");
	my ($unmapped, $mapped) = $demo =~ /\| our sweep *\n.*\n +(\d+) \| +(\d+)/;
	cmp_ok($mapped, '<', $unmapped / 3, "$name: fewer page faults");
	like($demo, qr/^ +0 \| +\d{6} \|.*\n +4096 \| +\d{1,4} \|/m, "$name: a stall that the bound ends");
	cmp_ok($probation, '<', 0.9 * $own, "$name: reads that probation saves");
	like($demo, qr/^Pool: .*\nPatch: .*\nBatches: .*\nWriter: .*\nNext: /m, "$name: and the report");
}

done_testing();
