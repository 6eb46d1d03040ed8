from django.contrib import admin
from django.urls import path
from rest_framework import routers, serializers, viewsets

from shop.models import Order
from shop.tasks import add_line


class OrderSerializer(serializers.ModelSerializer):
    class Meta:
        model = Order
        fields = ["id", "item", "line_set"]
        read_only_fields = ["line_set"]


class Orders(viewsets.ModelViewSet):
    queryset = Order.objects.all()
    serializer_class = OrderSerializer

    def perform_create(self, serializer):
        add_line.delay(serializer.save().id)


router = routers.SimpleRouter()
router.register("orders", Orders)
urlpatterns = [path("admin/", admin.site.urls), *router.urls]
