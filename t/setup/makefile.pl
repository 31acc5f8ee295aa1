# Whatever a packager can do with a contrib module works with ours.
use strict;
use warnings FATAL => 'all';

use Cwd 'abs_path';
use File::Path 'make_path';
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $dir = abs_path(PostgreSQL::Test::Utils::tempdir);
my $source = "$dir/source";
my ($pkglibdir, $sharedir) = map { pg_config($_) } qw(--pkglibdir --sharedir);
my $global = slurp_file(pg_config('--pgxs') =~ s{makefiles/pgxs.mk}{Makefile.global}r);
my $compiles = qr/ -c -o /;

skip_rest('needs a path without spaces, as VPATH does') if $dir =~ /\s/;
delete local @ENV{qw(MAKEFLAGS MAKELEVEL LIBNUMA COPT PG_CONFIG DESTDIR)};

# make(DIRECTORY, ARGUMENT...): whether it succeeded, and its output.
sub make
{
	my ($directory, @arguments) = @_;
	my $output;
	my $ok = IPC::Run::run(
		[ 'make', '--no-print-directory', '-C', $directory, @arguments ],
		'>&', \$output);

	note $output;
	return ($ok, $output);
}

# The same as a test.  Returns the output.
sub make_ok
{
	my ($name, @arguments) = @_;
	my ($ok, $output) = make(@arguments);
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	ok($ok, $name) or diag $output;
	return $output;
}

sub output_of { my @command = @_; return (run_command(\@command))[0] }
sub files_in  { my ($top) = @_; return output_of('find', $top, '-type', 'f') }

# What a library needs, where it looks for that, and its symbols.
sub linkage
{
	my ($library) = @_;

	return output_of('readelf', '--dynamic', '--dyn-syms', '--wide', $library)
	  || die "could not read \"$library\"";
}

# Test that changing any header would recompile each file that includes it.
# PREFIX is how make spells the directory of the sources.
sub headers_rebuild_users
{
	my ($where, $prefix, @arguments) = @_;
	my (@stale, $in_folders);
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	for my $header (map { s{^src/}{}r } glob 'src/{,*/}*.h')
	{
		my (undef, $plan) =
		  make(@arguments, '--dry-run', 'install', "--what-if=${prefix}src/$header");
		my @users = map { s/c$/o/r }
		  grep { slurp_file($_) =~ /^#include "\Q$header\E"/m } glob 'src/{,*/}*.c';

		$in_folders += @users if $header =~ m{/};
		push @stale, map { "$_ after $header" } grep { $plan !~ /$compiles\Q$_\E / } @users;
	}
	die 'no file includes a header in a folder' unless $in_folders;
	return is("@stale", '', "a changed header rebuilds its users $where");
}

make_path($source, "$dir/empty", "$dir/numa/include", "$dir/numa/lib");
system_or_bail('cp', '-r', 'Makefile', 'patches', 'src',
	glob('clocksweep_batch*.{sql,control}'), $source);
unlink glob "$source/src/{,*/}*.{o,bc}";
system_or_bail('cp', '-r', $source, "$dir/a checkout");

for my $case (
	[ 'MAJORVERSION=14', qr/PostgreSQL 14 is not supported/ ],
	[ 'MAJORVERSION=20', qr/PostgreSQL 20 is not supported/ ],
	[ 'VERSION_NUM=150000', qr/update it to 15\.1 or later/ ],
	[ 'PORTNAME=freebsd', qr/needs Linux/ ],
	[ 'includedir_server=/nonexistent', qr/has no server headers/ ],
	[ 'LIBNUMA=maybe', qr/LIBNUMA must be yes or no/ ],
	[ 'PG_CONFIG=false', qr/could not run "false"/ ])
{
	my ($setting, $message) = @$case;
	my ($ok, $output) = make($source, '-j2', $setting);

	like($ok ? 'succeeded' : $output,
		qr/\A.*$message.*\n\z/, "$setting is refused in one line");
}

# Out of tree, from an empty directory.
my @vpath = ("$dir/empty", '-f', "$source/Makefile", "VPATH=$source");
my $output = make_ok('VPATH build', @vpath, 'install', "DESTDIR=$dir/staged",
	'LIBNUMA=no', 'COPT=-O0');
is(scalar(() = $output =~ /batching needs the patch/g),
	server_is_patched() ? 0 : 1,
	'one line says so if batching needs the patch');
like(linkage("$dir/staged$pkglibdir/clocksweep_batch.so"),
	qr/ _PG_init$/m, 'it installs a library with code');
ok(-s "$dir/staged$sharedir/extension/$_", "and $_")
  for glob 'clocksweep_batch*.{sql,control}';
SKIP:
{
	skip 'this server has no JIT, and so no bitcode', 1
	  unless $global =~ /^with_llvm\s*= yes/m;
	ok(-s "$dir/staged$pkglibdir/bitcode/clocksweep_batch/src/sweep/search.bc",
		'and bitcode');
}
unlike(files_in($source), qr/\.(o|so)$|build-config/m, 'the source is untouched');
make_ok('uninstall', @vpath, 'uninstall', "DESTDIR=$dir/staged");
is(files_in("$dir/staged"), '', 'leaves nothing');

# None of that build's variables is repeated here.
system_or_bail('chmod', '-R', 'a-w', "$dir/empty");
$output = make_ok('a read-only build installs', @vpath, 'install', "DESTDIR=$dir/again");
system_or_bail('chmod', '-R', 'u+w', "$dir/empty");
unlike($output, $compiles, 'without compiling');
unlike(linkage("$dir/again$pkglibdir/clocksweep_batch.so"),
	qr/libnuma/, 'what was built, with no libnuma');

like((make(@vpath, '--dry-run', 'install', $_))[1], $compiles, "but $_ rebuilds")
  for qw(LIBNUMA=yes COPT=-O1);
headers_rebuild_users('out of tree', "$source/", @vpath);

SKIP:
{
	skip 'PGXS takes prefix= from PostgreSQL 18 on', 4 if server_major() < 18;

	$output = make_ok('prefix=', @vpath, 'install', "prefix=$dir/extras");
	unlike($output, $compiles, 'installs what was built');
	like(files_in("$dir/extras"), qr{/clocksweep_batch\.so$}m, 'there');
	is( scalar(() = $output =~ /batching needs the patch/g),
		server_is_patched() ? 0 : 1,
		'and still knows the server');
}

# A libnuma that only pkg-config can find.  Its header leaves a trace in ours.
my $system_numa = output_of('sh', '-c', 'pkg-config --variable=libdir numa');
skip_rest('needs pkg-config and libnuma') unless $system_numa;
system_or_bail('cp', glob("$system_numa/libnuma.so*"), "$dir/numa/lib");
append_to_file("$dir/numa/include/numa.h",
	"#include_next <numa.h>\nextern PGDLLEXPORT int TRACE;\n"
	  . "int TRACE __attribute__((weak));\n");
append_to_file("$dir/numa/numa.pc",
	"Name: numa\nDescription: elsewhere\nVersion: 2\n"
	  . "Cflags: -I$dir/numa/include\nLibs: -L$dir/numa/lib -lnuma\n");

# In the tree, with flags of the packager's in every variable that we add to.
my $checkout = "$dir/a checkout";
my @flags = (
	'COPT=-O0', 'CPPFLAGS=-DNDEBUG',
	'PG_CPPFLAGS=-DTRACE=from_command_line',
	'SHLIB_LINK=-Wl,-rpath,/from/command/line');
{
	local $ENV{PKG_CONFIG_PATH} = "$dir/numa";
	make_ok('flags on the command line', $checkout, @flags);
}
$output = make_ok('install', $checkout, 'install', "DESTDIR=$dir/flags");
unlike($output, $compiles, "needs neither them nor the build's environment");
headers_rebuild_users('in the tree', './', $checkout);
my $linkage = linkage("$dir/flags$pkglibdir/clocksweep_batch.so");
like($linkage, qr/NEEDED.*libnuma/, 'libnuma is detected and linked');
like($linkage, qr/ from_command_line$/m, "with its own header, and the packager's flags");
like($linkage, qr{PATH.*\Q$_\E}, "the library looks in $_")
  for "$dir/numa/lib", '/from/command/line';

{
	local $ENV{PKG_CONFIG_LIBDIR} = "$dir/empty";
	local $ENV{PKG_CONFIG_PATH} = '';

	like((make($checkout, '--dry-run'))[1],
		qr/\A(?!.*(?:LIBNUMA|-lnuma)).*$compiles/s,
		'where pkg-config finds no libnuma, it is left out');
	like(
		(make($checkout, '--dry-run', 'LIBNUMA=yes', 'PG_CPPFLAGS=-I/opt/include'))[1],
		qr{-I/opt/include .*-DCSB_USE_LIBNUMA .* -lnuma}s,
		'unless LIBNUMA=yes');
}

make_ok('clean', $checkout, 'clean');
unlike(files_in($checkout), qr/\.(o|so|bc)$|build-config/m, 'leaves no product');

done_testing();
