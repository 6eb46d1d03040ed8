"""IDs stay exact through other libraries. Each test is a program of its own, since a library is adapted for good."""

import json
import re
import sys
import uuid
from importlib.metadata import version
from pathlib import Path

import alembic.command
import alembic.config
import jsonschema
import psycopg
import pytest

from support import MANUAL, Service, get, request, run_program

pytestmark = pytest.mark.usefixtures("shop")

SAMPLE = """
        from catalog.sample import SENT, Order, Parcel, Receipt, checked_get, jam, parcel, tea
        from django.test import Client
        from django.urls import path
"""


@pytest.fixture
def database(postgres, monkeypatch):
    """An empty database of PostgreSQL, which unlike SQLite holds a column to its width."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    url = f"{postgres.url.rpartition('/')[0]}/{name}"
    monkeypatch.setenv("DATABASE_URL", url)
    monkeypatch.setenv("SNOWMINT_STORE", "ids")
    return url


def test_the_manual_names_the_versions_that_are_tested():
    rows = re.findall(r"^\| (.*?) \| .* \|$", MANUAL, re.MULTILINE)
    listed = [each for row in rows for each in re.findall(r"([\w-]+) (\d[\d.]*)", row)]
    assert len(listed) >= 12
    assert [(name, version(name)) for name, number in listed if not f"{version(name)}.".startswith(f"{number}.")] == []


def test_no_library_is_imported_for_being_installed():
    run_program(f"""{SAMPLE}
        import snowmint.pydantic, snowmint.sqlalchemy
        libraries = "alembic drf_spectacular graphene import_export ninja rest_framework sqlmodel strawberry"
        assert not set(libraries.split()) & set(sys.modules)
    """)


def test_a_library_may_be_imported_before_snowmint():
    run_program("""
        from django.conf import settings
        settings.configure()
        from rest_framework.serializers import CharField, ModelSerializer
        assert "snowmint.django" not in sys.modules
        from snowmint.django import SnowflakeField
        assert issubclass(ModelSerializer.serializer_field_mapping[SnowflakeField], CharField)
    """)


def test_fastapi(monkeypatch):
    monkeypatch.setenv("SNOWMINT_STORE", "ids")
    with Service(sys.executable, "-m", "uvicorn", "shop.more_api:app", "--port", "{port}") as server:
        server.wait_until_ready("/openapi.json")
        document = json.loads(get(server.port, "/openapi.json"))
        sent = json.loads(request(server.port, "POST", "/orders")[1])
    described = jsonschema.Draft202012Validator(document["components"]["schemas"]["Order"])
    assert described.is_valid(sent) and not described.is_valid({"id": int(sent["id"])})
    assert document["paths"]["/orders/{id}"]["get"]["parameters"][0]["schema"]["type"] == "string"


def test_ninja():
    run_program(f"""{SAMPLE}
        from ninja import ModelSchema, NinjaAPI, Schema
        from ninja.orm import create_schema
        from snowmint.pydantic import SnowflakeId
        class ParcelSchema(ModelSchema):
            class Meta:
                model, fields = Parcel, "__all__"
        class Written(Schema):
            id: SnowflakeId
            order_id: SnowflakeId | None

        # Without by_alias, ninja describes any foreign key as order_id but sends it as order.
        api = NinjaAPI()
        @api.get("/parcels/{{id}}", response=ParcelSchema, by_alias=True)
        def from_the_model(request, id: SnowflakeId):
            return Parcel.objects.get(id=id)
        @api.post("/parcels")
        def read(request, given: ParcelSchema):
            assert (given.order, given.also_for, given.label) == (jam.id, [tea.id], 2**53 + 1)
            assert given.dict()["id"] == parcel.id
            return given
        api.get("/receipt", response=create_schema(Receipt), by_alias=True)(lambda request: parcel.receipt)
        api.get("/row", response=Written, operation_id="row")(lambda request: parcel)
        api.get("/instance", response=Written, operation_id="instance")(lambda request: Written.from_orm(parcel))
        urlpatterns = [path("", api.urls)]

        client, document = Client(), api.get_openapi_schema()
        given = {{name + "_id" * (name in ("order", "coupon")): value for name, value in SENT.items()}}
        assert checked_get(client, document, "/parcels/{{id}}", f"/parcels/{{parcel.id}}") == given
        assert document["paths"]["/parcels/{{id}}"]["get"]["parameters"][0]["schema"]["type"] == "string"
        assert checked_get(client, document, "/receipt", "/receipt") == dict(parcel_id=SENT["id"])
        for url in ("/row", "/instance"):
            assert checked_get(client, document, url, url) == dict(id=SENT["id"], order_id=SENT["order"])
        assert client.post("/parcels", given, "application/json").json() == SENT
        assert client.post("/parcels", dict(given, label=1e17), "application/json").status_code == 422
    """)


def test_a_ninja_that_would_ignore_the_registration_is_refused():
    run_program("""
        from django.conf import settings
        from django.core.exceptions import ImproperlyConfigured
        settings.configure()
        import ninja.orm.fields
        del ninja.orm.fields.FIELD_CLASS_TYPES
        assert "pip install" in str(raised(ImproperlyConfigured, lambda: __import__("snowmint.django")))
    """)


def test_graphene():
    run_program(f"""{SAMPLE}
        import graphene
        from graphene_django import DjangoObjectType
        class OrderType(DjangoObjectType):
            class Meta:
                model, fields = Order, ["id"]
        class ParcelType(DjangoObjectType):
            class Meta:
                model, fields = Parcel, ["id", "order", "also_for", "label", "grams"]
        class Query(graphene.ObjectType):
            parcel = graphene.Field(ParcelType, id=graphene.ID(), resolver=lambda *_, id: Parcel.objects.get(id=id))

        schema = graphene.Schema(Query)
        result = schema.execute('{{ parcel(id: "%s") {{ id label grams order {{id}} alsoFor {{id}} }} }}' % parcel.id)
        keys = dict(order=dict(id=str(jam.id)), alsoFor=[dict(id=str(tea.id))])
        assert result.data["parcel"] == dict(id=SENT["id"], label=SENT["label"], grams=5, **keys), result
        fields = schema.graphql_schema.type_map["ParcelType"].fields
        assert [str(fields[name].type) for name in ("id", "label", "grams")] == ["ID!", "ID", "BigInt!"]
    """)


def test_strawberry():
    run_program(f"""{SAMPLE}
        import strawberry, strawberry_django
        @strawberry_django.type(Parcel, fields=["id", "order", "label", "grams"])
        class ParcelType:
            order_id: strawberry.auto
        @strawberry.type
        class Query:
            parcel: ParcelType = strawberry_django.field()

        schema = strawberry.Schema(Query)
        result = schema.execute_sync('{{ parcel(pk: "%s") {{ id label grams orderId order {{pk}} }} }}' % parcel.id)
        keys = dict(order=dict(pk=str(jam.id)), orderId=str(jam.id))
        assert result.data["parcel"] == dict(id=SENT["id"], label=SENT["label"], grams=5, **keys), result
        assert {{"  id: ID!", "  label: ID", "  orderId: ID!", "  grams: Int!"}} < set(str(schema).splitlines())
    """)


def test_import_export():
    run_program(f"""{SAMPLE}
        import tablib
        from import_export import fields, resources, widgets
        from import_export.formats.base_formats import XLSX
        def through_a_workbook(resource):
            # The admin passes this option for a spreadsheet.
            return XLSX().create_dataset(XLSX().export_data(resource.export(force_native_type=True)))
        def tables():
            return [list(model.objects.values()) for model in (Order, Parcel, Parcel.also_for.through, Receipt)]

        before = tables()
        for model, row in [
            (Parcel, dict(SENT, also_for=str(tea.id))),
            (Order, dict(id=str(tea.id), item="tea")),
            (Receipt, dict(parcel=SENT["id"])),
        ]:
            meta = type("Meta", (), dict(model=model, import_id_fields=[model._meta.pk.name]))
            resource = type("Resource", (resources.ModelResource,), dict(Meta=meta))()
            assert (sheet := through_a_workbook(resource)).dict[0] == row, sheet.dict
            assert resource.import_data(sheet, raise_errors=True).totals["update"] == model.objects.count()
        assert tables() == before

        class Declared(resources.ModelResource):
            number = fields.Field("id", "number", widgets.IntegerWidget())
            by_key = fields.Field("order", "by_key", widgets.ForeignKeyWidget(Order))
            by_name = fields.Field("order", "by_name", widgets.ForeignKeyWidget(Order, "item"))
            class Meta:
                model, fields = Parcel, ["number", "by_key", "by_name", "order__id"]
        assert list(through_a_workbook(Declared())[0]) == [SENT["id"], SENT["order"], "jam", SENT["order"]]

        victim = Order.objects.create(id=132271570944000000, item="not to be overwritten")
        for rounded in (float(tea.id), "1.32271570944E+17"):
            keys = [(Parcel, {{"id": SENT["id"], key: rounded}}) for key in ("order", "also_for")]
            for model, row in [(Order, dict(id=rounded, item="tea")), *keys]:
                load = resources.modelresource_factory(model)().import_data
                sheet = tablib.Dataset(row.values(), headers=row)
                assert "lost the last digits" in str(raised(Exception, lambda: load(sheet, raise_errors=True)))
        victim.delete()
        assert tables() == before
    """)


REST_API = f"""{SAMPLE}
        from django_filters.rest_framework import DjangoFilterBackend
        from rest_framework import generics, routers, serializers, viewsets
        class ParcelSerializer(serializers.ModelSerializer):
            shown = serializers.PrimaryKeyRelatedField(source="also_for", many=True, read_only=True)
            class Meta:
                model, fields = Parcel, [*SENT, "pk", "order_id", "shown"]
        class Parcels(viewsets.ModelViewSet):
            queryset, serializer_class, schema = Parcel.objects.all(), ParcelSerializer, AutoSchema()
        router = routers.SimpleRouter()
        router.register("parcels", Parcels)
        urlpatterns = router.urls
        def check(document):
            sent = checked_get(Client(), document, "/parcels/{{id}}/", f"/parcels/{{parcel.id}}/")
            assert sent == dict(SENT, pk=SENT["id"], order_id=SENT["order"], shown=SENT["also_for"]), sent
            assert types_in_the_url(document, "/parcels/{{id}}/") == dict(id="string")
        def types_in_the_url(document, route):
            schemas = {{each["name"]: each["schema"] for each in document["paths"][route]["get"]["parameters"]}}
            return {{name: schema.get("items", schema)["type"] for name, schema in schemas.items()}}
"""


def test_the_rest_frameworks_own_schema():
    run_program(f"""
        import catalog.sample
        from rest_framework.schemas.openapi import AutoSchema, SchemaGenerator
        {REST_API}
        check(SchemaGenerator().get_schema(public=True))
        def patch(label):
            return Client().patch(f"/parcels/{{parcel.id}}/", dict(label=label), "application/json")
        assert [patch(label).json()["label"] for label in (" 12 ", 2**53 + 1, None)] == ["12", SENT["label"], None]
        assert [patch(label).status_code for label in ("", "tea", 1e17, 2**63, True)] == [400] * 5
    """)


def test_drf_spectacular():
    run_program(f"""
        import catalog.sample
        from django.conf import settings
        settings.REST_FRAMEWORK["DEFAULT_SCHEMA_CLASS"] = "drf_spectacular.openapi.AutoSchema"
        from drf_spectacular.drainage import GENERATOR_STATS
        from drf_spectacular.generators import SchemaGenerator
        from drf_spectacular.openapi import AutoSchema
        {REST_API}
        Parcels.filter_backends = [DjangoFilterBackend]
        Parcels.filterset_fields = dict(id=["exact", "in"], order=["exact"], order__id=["gt"], grams=["exact"])
        def view(**options):
            options |= dict(queryset=Parcels.queryset, serializer_class=ParcelSerializer)
            return generics.RetrieveAPIView.as_view(**options)
        urlpatterns += [
            path("typed/<int:pk>/<int:order_id>/<int:year>", view()),
            path("nested/<int:order_pk>/<int:number>", view(lookup_url_kwarg="number")),
        ]

        document = SchemaGenerator().get_schema(public=True)
        assert not GENERATOR_STATS, "it gave a warning"
        check(document)
        in_the_path = types_in_the_url(document, "/typed/{{id}}/{{order_id}}/{{year}}")
        assert in_the_path == dict(id="string", order_id="string", year="integer"), in_the_path
        nested = types_in_the_url(document, "/nested/{{order_pk}}/{{number}}")
        assert nested == dict(order_pk="string", number="string"), nested
        filters = types_in_the_url(document, "/parcels/")
        assert filters == dict.fromkeys(["id", "id__in", "order", "order__id__gt"], "string") | dict(grams="integer")
    """)


def migrate_with_alembic(url, metadata, options=""):
    """Does what a new project does. Returns each column's type and default, as PostgreSQL has them."""
    alembic.command.init(alembic.config.Config("alembic.ini"), "migrations")
    setup = f"{metadata}\nconfig.set_main_option('sqlalchemy.url', '{url.replace('postgres:', 'postgresql+psycopg:')}')"
    env = Path("migrations/env.py")
    text = env.read_text().replace("target_metadata = None", setup)
    env.write_text(text.replace("connection=connection,", f"connection=connection, {options}"))
    run_program("""
        from alembic.config import main
        main(["revision", "--autogenerate"])
    """)
    run_program("""
        from alembic.config import main
        main(["upgrade", "head"])
        main(["check"])
    """)
    with psycopg.connect(url) as connection:
        columns = "table_name || '.' || column_name, data_type, column_default FROM information_schema.columns"
        found = connection.execute(f"SELECT {columns} WHERE table_schema = 'public' AND table_name !~ 'alembic'")
        return {name: (kind, default) for name, kind, default in found}


def test_alembic(database):
    metadata = """
from sqlalchemy import Column, ForeignKey, Integer, Table
from shop.tables import Base
target_metadata = Base.metadata
if "lines" not in Base.metadata.tables:
    Table("lines", Base.metadata, Column("id", Integer, primary_key=True), Column("order_id", ForeignKey("orders.id")))
def as_varchar(kind, item, context):
    return kind == "type" and item.python_type is str and "sa.VARCHAR()"
"""
    assert migrate_with_alembic(database, metadata, "render_item=as_varchar,") == {
        "orders.id": ("bigint", None),
        "orders.item": ("character varying", None),
        "lines.id": ("integer", "nextval('lines_id_seq'::regclass)"),
        "lines.order_id": ("bigint", None),
    }
    [migration] = Path("migrations/versions").glob("*.py")
    assert "sa.VARCHAR()" in migration.read_text(), "the project's own render_item was not called"


def test_sqlmodel(database):
    Path("tables.py").write_text("""
import snowmint
from snowmint.pydantic import SnowflakeId
from sqlmodel import Field, SQLModel
class Keyed(SQLModel):
    id: SnowflakeId = Field(primary_key=True, default_factory=snowmint.next_id)
class Line(Keyed, table=True):
    sale_id: SnowflakeId = Field(foreign_key="sale.id")
    replaces: SnowflakeId | None = Field(default=None, foreign_key="line.id")
    count: int = 1
class Sale(Keyed, table=True):
    pass
""")
    columns = migrate_with_alembic(database, "from tables import SQLModel\ntarget_metadata = SQLModel.metadata")
    ids = dict.fromkeys(["sale.id", "line.id", "line.sale_id", "line.replaces"], ("bigint", None))
    assert columns == ids | {"line.count": ("integer", None)}
    program = """
        import json, jsonschema
        from sqlmodel import Field, Session, SQLModel, create_engine
        from tables import Line, Sale
        with Session(create_engine(sys.argv[1].replace("postgres:", "postgresql+psycopg:"))) as session:
            session.add(sale := Sale())
            session.commit()
            session.add(line := Line(sale_id=str(sale.id)))
            session.commit()
            session.refresh(line)
            sent = json.loads(line.model_dump_json())
            assert sent == dict(id=str(line.id), sale_id=str(sale.id), replaces=None, count=1) and sale.id > 2**53
            assert line.model_dump()["sale_id"] == sale.id
            jsonschema.validate(sent, Line.model_json_schema(mode="serialization"))

        class Refund(SQLModel, table=True):
            sale_id: int = Field(primary_key=True, foreign_key="sale.id")
        assert "`sale_id: SnowflakeId`" in str(raised(snowmint.ConfigError, Refund))
    """
    run_program(program, database)


def test_a_generic_relation_that_is_too_narrow_fails_the_check_and_the_hint_mends_it(database, monkeypatch):
    monkeypatch.setenv("MORE_APPS", "taggit")
    models = Path("catalog/models.py")
    models.write_text(f"""{models.read_text()}
from django.contrib.contenttypes.fields import GenericForeignKey, GenericRelation
from taggit.managers import TaggableManager
from taggit.models import GenericTaggedItemBase, TaggedItemBase
class Generic(models.Model):
    content_type = models.ForeignKey("contenttypes.ContentType", models.CASCADE)
    object_id = models.PositiveIntegerField()
    subject = GenericForeignKey()
    class Meta:
        abstract = True
class Note(Generic): pass
class Audit(Generic): pass
class Stamp(Generic): pass
class Like(Generic):
    object_id = models.PositiveBigIntegerField()
Receipt.add_to_class("notes", GenericRelation(Note))
Coupon.add_to_class("stamps", GenericRelation(Stamp))
Parcel.add_to_class("tags", TaggableManager())
""")
    check = f"""{SAMPLE}
        from django.core import checks
        urlpatterns = []
        for message in checks.run_checks():
            print(message.id, message.msg.split()[0], message.hint, sep="|")
    """
    # Rows are saved only once, so this run leaves PostgreSQL alone.
    with monkeypatch.context() as in_memory:
        in_memory.delenv("DATABASE_URL")
        found = sorted(line.split("|") for line in run_program(check).splitlines())
    assert [message[:2] for message in found] == [
        ["snowmint.E001", "catalog.Note.object_id"],
        ["snowmint.E001", "taggit.TaggedItem.object_id"],
        ["snowmint.W001", "catalog.Audit.object_id"],
        ["snowmint.W002", "catalog.Like.object_id"],
    ]

    field, through, manager = re.findall("`(.*?)`", found[1][2])
    mended = re.sub("object_id = .*", field, models.read_text())
    mended = mended.replace("class Note", f"{through}:\n    {field}\nclass Note").replace("TaggableManager()", manager)
    models.write_text(mended)
    assert not run_program(f"""{check}
        parcel.tags.add("gift")
        assert Parcel.objects.get(tags__name="gift") == parcel
        assert parcel.receipt.notes.create().subject == parcel.receipt
    """)
