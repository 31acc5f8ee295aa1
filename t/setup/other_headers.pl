# If the server's headers differ from what we assume, the build fails.  The
# alternative is a library that miscounts, or that keeps the server down.
use strict;
use warnings FATAL => 'all';

use Cwd 'abs_path';
use File::Path 'make_path';
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $dir = abs_path(PostgreSQL::Test::Utils::tempdir);
my $header = 'storage/buf_internals.h';
my $original = slurp_file(pg_config('--includedir-server') . "/$header");

skip_rest('needs a path without spaces, as CPPFLAGS do') if $dir =~ /\s/;
delete local @ENV{qw(MAKEFLAGS MAKELEVEL COPT PG_CONFIG)};
local $ENV{LC_ALL} = 'C';
make_path("$dir/include/storage");
system_or_bail('cp', '-r', 'Makefile', 'patches', 'src', $dir);

# Compile the hook against this text of the header.  Returns the errors.
sub errors_with
{
	my ($text) = @_;
	my $output;

	unlink "$dir/include/$header", "$dir/src/hooks.o";
	append_to_file("$dir/include/$header", $text);
	return IPC::Run::run(
		[ 'make', '-C', $dir, 'src/hooks.o', "PG_CPPFLAGS=-I$dir/include", 'COPT=-O0' ],
		'>&', \$output) ? 'none' : $output;
}

is(errors_with($original), 'none', 'the real header compiles');

my @cases = (
	[   'another width of the state', qr/unexpected width of buffer states/,
		sub { s/pg_atomic_uint(32|64)(\s+state;)/'pg_atomic_uint' . (96 - $1) . $2/e }
	],
	[   'another highest usage count', qr/unexpected range of usage counts/,
		sub { s/(#define BM_MAX_USAGE_COUNT\s+)5/${1}7/ }
	],
	[   'a longer tag', qr/unexpected layout of buffer tags/,
		sub { s/^(?=\} BufferTag;)/uint32 more;\n/m }
	],
	[   'a function that has gone', qr/error: implicit declaration of function '(?:LockBufHdr|WaitBufHdrUnlocked)'/,
		sub { s/^(extern \w+ )(LockBufHdr|WaitBufHdrUnlocked)\(/$1Other$2(/mg }
	]);
push @cases,
  [ 'another way to track a pin', qr/error: implicit declaration of function 'TrackNewBufferPin'/,
	sub { s/^extern void TrackNewBufferPin.*//m }
  ]
  if server_major() >= 19;
push @cases,
  [ 'the other version of the hook', qr/patched for another version/,
	sub { s/(#define BUFFER_SWEEP_API_VERSION )(\d)/$1 . (3 - $2)/e }
  ],
  [ 'another member in the routine', qr/patched for another version/,
	sub { s/^(?=\} BufferSweepRoutine;)/void *more;\n/m }
  ]
  if server_is_patched();

for my $case (@cases)
{
	my ($name, $error, $edit) = @$case;
	local $_ = $original;

	$edit->() or die "could not give $header $name";
	like(errors_with($_), $error, "$name fails to compile");
}

done_testing();
